local WHAT = {
  system = "This deletes %s, which holds the user's files or the system's.",
  ["git-dir"] = "This deletes %s, and with it the repository's history.",
  outside = "This deletes %s, which is outside the project, so no copy is kept.",
  unknown = "jouet can't tell what %s stands for. If a variable in it is empty, far more is deleted.",
}

for _, place in ipairs({ "system", "git-dir", "outside", "unknown" }) do
  for _, target in ipairs(jouet.deleted()) do
    if target.place == place then
      return WHAT[place]:format(#target.path > 200 and "…" .. target.path:sub(-200) or target.path)
    end
  end
end

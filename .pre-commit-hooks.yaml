# These run jouet's launcher or the jouet on PATH, and do nothing without either.
# See docs/reference/git-hooks.md.
- id: jouet-post-checkout
  name: jouet
  entry: sh -c 'PATH=${XDG_DATA_HOME-$HOME/.local/share}/jouet/bin:${PATH-} jouet hook git post-checkout 2>/dev/null || true'
  language: system
  stages: [post-checkout]
  always_run: true
  pass_filenames: false
  verbose: true
- id: jouet-post-commit
  name: jouet
  entry: sh -c 'PATH=${XDG_DATA_HOME-$HOME/.local/share}/jouet/bin:${PATH-} jouet hook git post-commit 2>/dev/null || true'
  language: system
  stages: [post-commit]
  always_run: true
  pass_filenames: false
- id: jouet-post-merge
  name: jouet
  entry: sh -c 'PATH=${XDG_DATA_HOME-$HOME/.local/share}/jouet/bin:${PATH-} jouet hook git post-merge 2>/dev/null || true'
  language: system
  stages: [post-merge]
  always_run: true
  pass_filenames: false
- id: jouet-post-rewrite
  name: jouet
  entry: sh -c 'PATH=${XDG_DATA_HOME-$HOME/.local/share}/jouet/bin:${PATH-} jouet hook git post-rewrite 2>/dev/null || true'
  language: system
  stages: [post-rewrite]
  always_run: true
  pass_filenames: false
- id: jouet-pre-push
  name: jouet
  entry: sh -c 'PATH=${XDG_DATA_HOME-$HOME/.local/share}/jouet/bin:${PATH-} jouet hook git pre-push 2>/dev/null || true'
  language: system
  stages: [pre-push]
  always_run: true
  pass_filenames: false

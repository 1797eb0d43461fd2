def test_setup_installs_the_skill_that_jouet_prints(jouet, home):
    jouet("setup", "claude", "--yes")

    installed = (home / ".claude/skills/jouet-handoff/SKILL.md").read_text()
    assert installed.startswith(jouet("skill").out)
    assert installed.startswith("---\nname: jouet-handoff\ndescription: ")

    jouet("setup", "--uninstall", "--yes")
    assert not (home / ".claude").exists()


def test_a_skill_that_the_user_took_over_is_left_alone(jouet, home):
    jouet("setup", "claude", "--yes")
    skill = home / ".claude/skills/jouet-handoff/SKILL.md"
    skill.write_text("my own")

    jouet("setup", "claude", "--yes")
    jouet("setup", "--uninstall", "--yes")

    assert skill.read_text() == "my own"

PYTHON ?= python3
BIN := .venv/bin
VENV := .venv/.installed
AGENTS := $(addprefix .tools/npm/node_modules/.bin/,claude codex gemini)
MORE := .tools/more-agents
PEER := .tools/npm/node_modules/.bin/cc-safety-net
CCUSAGE := .tools/npm/node_modules/.bin/ccusage
GITHUB_SCHEMA := .tools/npm/node_modules/@octokit/graphql-schema/schema.json
MISE := .tools/mise/bin/mise

.PHONY: run test github-schema mise test-agents test-ui lint bench stress promises reference

run: $(VENV)  ## Hand this clone off and pick it up again.
	$(BIN)/jouet handoff --no-pr
	$(BIN)/jouet pickup

test: $(VENV)
	-@$(MAKE) --silent github-schema
	$(BIN)/pytest -q -n auto --dist worksteal

# Codex's sandbox lets commands write all of /tmp, so the throwaway homes go elsewhere.
test-agents: $(VENV)  ## The real agent CLIs against a scripted model. Needs Linux, npm and micromamba.
	ls $(AGENTS) >/dev/null 2>&1 || npm install --prefix .tools/npm \
		@anthropic-ai/claude-code @openai/codex @google/gemini-cli
	test -x $(MORE)/node/bin/node || \
		micromamba create --quiet --yes --prefix "$(CURDIR)/$(MORE)/node" --channel conda-forge nodejs=24
	test -d $(MORE)/node_modules || npm install --prefix $(MORE) --ignore-scripts --loglevel error \
		@qwen-code/qwen-code@0.24.4 @github/copilot@1.0.102 @earendil-works/pi-coding-agent@1.11.0 \
		opencode-ai@1.18.33 @kilocode/cli@7.7.7 cline@3.0.76
	TMPDIR=/var/tmp $(BIN)/pytest -q tests/rig

test-ui: $(VENV)  ## The local page in a browser. Needs `chromium` on PATH.
	$(BIN)/pytest -q -n auto tests/ui/browser

lint: $(VENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# CORPUS is a folder laid out as a home, with transcripts in .claude and .codex.
# SCALE=10 makes every benchmark ten times its usual size.
bench: $(VENV) $(PEER) $(CCUSAGE)  ## `make bench ONLY=handoff` runs one.
	CORPUS="$(CORPUS)" SCALE="$(SCALE)" $(BIN)/python -m tests.bench $(ONLY)

stress: $(VENV)  ## Kills, a full disk, read-only folders, a crowd, limits and fuzzing. Needs Linux.
	$(BIN)/python -m tests.faults.stress $(ONLY)
ifndef ONLY
	$(BIN)/python -m tests.faults.limits
	FUZZ_EXAMPLES=1000 $(BIN)/pytest -q tests/faults/test_fuzzing.py
	LONG_RUNS=1 $(BIN)/pytest -q tests/gitstate tests/sync/test_personal_faults.py
endif

promises: reference  ## Record what was added to the surface. See docs/compatibility.md.
	$(BIN)/python -m tests.promises

reference: $(VENV)  ## Write the plugins, and the generated parts of docs/reference/, from the code.
	$(BIN)/python -m tests.promises.reference
	$(BIN)/python -m tests.agents.generated

# The GitHub tests are skipped without it.
github-schema:
	test -f $(GITHUB_SCHEMA) || npm install --prefix .tools/npm @octokit/graphql-schema@16

# The tests of `jouet task apply` are skipped without it.
mise:
	command -v mise >/dev/null || test -x $(MISE) || \
		micromamba create --quiet --yes --prefix "$(CURDIR)/.tools/mise" --channel conda-forge mise

$(PEER):
	npm install --prefix .tools/npm cc-safety-net

$(CCUSAGE):
	npm install --prefix .tools/npm ccusage@20.0.24

$(VENV): pyproject.toml jouet/hook/native_client.c
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

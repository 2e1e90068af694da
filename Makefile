PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
PYTEST := $(BIN)/python -m pytest -n auto --dist worksteal
# Some images set this, and then each of the tests' many processes would compile kmd anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: test quick soak e2e lint demo bench docs render

test: $(READY)
	$(PYTEST) $(ARGS)

# For use between edits: all but the tests that mostly wait for processes, a browser or a model.
SLOW := e2e server trials upgrade test_docs.py test_glob_table.py test_package.py cli/test_app.py \
	cli/test_paths_open.py cli/test_sync.py cli/test_validate.py cli/test_watch.py index/test_refresh.py \
	code/test_breakage.py code/test_drift.py \
	code/test_governing.py config/test_locate.py edit/test_fix.py edit/test_init.py \
	edit/test_move_property.py edit/test_remember.py hooks/test_bad_input.py hooks/test_order_of_work.py \
	reports/test_check.py reports/test_prime.py reports/test_prime_memories.py search/test_answers.py \
	search/test_semantic.py setup/test_doctor.py setup/test_install.py setup/test_skills.py \
	shell/test_line.py triggers/test_everyday_calls.py view/test_browser.py view/test_browser_use.py \
	view/test_command.py vault/test_ignored.py hooks/test_rule_files.py reports/test_reflect.py
quick: $(READY)
	$(PYTEST) $(SLOW:%=--ignore=tests/%) -k 'not any_run_of_edits' $(ARGS)

# The fault trials at full counts, and six minutes of fuzzing.
soak: $(READY)
	SOAK=1 $(BIN)/python -m pytest tests/trials -rP $(ARGS)

# Drives the real clients, offline, against a scripted model.
e2e: $(READY)
	tests/e2e/run $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

# Runs docs/walkthrough.md on an example repository, in a scratch folder.
demo: $(READY)
	$(BIN)/python examples/tour.py

# Times an installed copy, as an editable one starts more slowly. Options go in ARGS.
bench:
	$(PYTHON) -m venv .bench
	.bench/bin/python -m pip install --quiet .
	.bench/bin/python -m benchmarks $(ARGS)

# Writes the files that are generated from the code. A test fails when one has drifted.
docs: $(READY)
	$(BIN)/python -m tests.generated

# Writes the plugins from plugins/src. A test fails when one has drifted.
render: $(READY)
	$(BIN)/python -m plugins.render

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

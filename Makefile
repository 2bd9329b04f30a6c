# Every target sets up what it needs in .venv. Only python3 (3.11 or later) and make are required.
PYTHON ?= python3
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
VENV := .venv/$(BIN)
SIMSTUDY := $(VENV)/python -m simstudy
READY := .venv/ready
DEV := .venv/ready-dev
INSTALL := $(VENV)/python -m pip install --quiet --disable-pip-version-check \
	--only-binary numba,llvmlite,numpy,scipy,pyarrow,pandas

# Naming another interpreter than last time rebuilds .venv.
IDENTIFY := -c "import sys; print(sys.base_prefix, sys.version)"
ifneq ($(origin PYTHON),file)
ifneq ($(shell $(PYTHON) $(IDENTIFY)),$(shell $(VENV)/python $(IDENTIFY) 2>/dev/null))
.PHONY: $(READY)
endif
endif

STUDY_TARGETS := reproduce figure1 figure2 figure3 figure4 yy-figure1 yy-figure2 yy-table1
STUDY_TARGETS += claims theory others after-selection pictures tutorial-picture
.PHONY: $(STUDY_TARGETS) all test test-bounds test-install test-oldest bench lock clean
.NOTPARALLEL:
# These show their results and not their commands, which `make -n` prints.
.SILENT: $(STUDY_TARGETS) $(READY) $(DEV)

reproduce: $(READY)
	$(SIMSTUDY) reproduce

# The papers come last, so that their verdicts stay on the screen.
all: theory others after-selection reproduce

# $(call draw,STUDIES,PLOT OPTIONS)
draw = $(SIMSTUDY) run $(1) && $(SIMSTUDY) plot $(1) $(2)
PAPERS = $(shell $(VENV)/python -c "from simstudy.config.papers import paper_studies; print(*paper_studies())")

figure1 figure4: $(READY)
	$(call draw,bc-equicorrelated,--only bc-$@)
figure2: $(READY)
	$(call draw,bc-isotropic)
figure3: $(READY)
	$(call draw,bc-toeplitz)
yy-figure1: $(READY)
	$(call draw,yy-examples)
yy-figure2: $(READY)
	$(call draw,yy-noise)
yy-table1: $(READY)
	$(call draw,yy-table)
claims: $(READY)
	$(SIMSTUDY) run $(PAPERS) --quiet
	$(SIMSTUDY) plot bc-known-sigma
	$(SIMSTUDY) check $(PAPERS)
theory: $(READY)
	$(call draw,yy-theory bc-theory bc-sensitivity bc-oracle)
	$(SIMSTUDY) check yy-theory bc-theory bc-sensitivity
others: $(READY)
	$(call draw,hastie wainwright tibshirani fan-li zou-hastie)
after-selection: $(READY)
	$(call draw,inference treatment error-control)
	$(SIMSTUDY) check inference treatment error-control

# Only these two write tracked files. This refreshes each of the manual's pictures that is a figure.
pictures: all
	for picture in $(notdir $(wildcard docs/images/*.png)); do \
		if [ -f figures/$$picture ]; then cp figures/$$picture docs/images/ || exit; fi; \
	done

tutorial-picture: $(DEV)
	$(VENV)/pytest tests/program/test_docs.py -k "examples_run and tutorial" --basetemp .venv/tutorial
	cp .venv/tutorial/*0/*/figures/screening.png docs/images/

test: $(DEV)
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy
	$(VENV)/lint-imports --no-logo
	$(VENV)/pytest -n auto --maxprocesses 4

test-bounds: $(DEV)
	NUMBA_BOUNDSCHECK=1 $(VENV)/pytest tests/kernels tests/estimators

# Installs each of FORMS into a new environment, and reproduces the papers outside the checkout.
FORMS ?= wheel sdist git
test-install: $(DEV)
	$(VENV)/python .ci/install_check.py $(FORMS)

# The tests again, on the oldest versions that pyproject.toml allows.
test-oldest: $(DEV)
	$(PYTHON) -m venv .venv-oldest
	$(VENV)/uv pip install --quiet --python .venv-oldest --resolution lowest-direct -e ".[dask,test]"
	.venv-oldest/$(BIN)/pytest -n auto --maxprocesses 4

bench: $(DEV)
	$(VENV)/python -m benchmarks $(ONLY)

lock: $(DEV)
	$(VENV)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o requirements.lock

clean:
	rm -rf .venv .venv-oldest build dist

# $(call install,WHAT). The locked versions have no wheels for some systems, where older ones have.
install = $(INSTALL) -c requirements.lock -e "$(1)" 2> .venv/install.log || { \
	echo "The locked versions cannot be installed here (see .venv/install.log)." >&2; \
	echo "Trying the newest that can." >&2; \
	$(INSTALL) --prefer-binary -e "$(1)"; }

$(READY): pyproject.toml requirements.lock
	echo "Installing simstudy and its libraries in .venv; this happens once." >&2
	$(PYTHON) -m venv --clear .venv
	$(call install,.)
	touch $@

$(DEV): $(READY)
	echo "Adding the tools for development to .venv; this happens once." >&2
	$(call install,.[dev])
	touch $@

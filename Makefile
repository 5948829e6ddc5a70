# Needs only Python, git and make: uv is installed into .tools, the packages into .venv.
# uv uses the Python that .python-version names.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked

.PHONY: demo test lint docs pictures benchmark wheel

demo: $(UV)
	$(RUN) --no-dev photopsia demo -o photopsia-demo --force

# Each of the two workers keeps to one core, unless a test asks for more jobs. Without cached
# bytecode, each process that a test starts would compile the package again.
test: $(UV)
	LOKY_MAX_CPU_COUNT=1 OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= \
		$(RUN) pytest -n 2 --dist loadfile

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

docs: $(UV)
	OPENBLAS_NUM_THREADS=1 $(RUN) --group docs python -m docs.site

pictures: $(UV)
	$(RUN) python -m docs.pictures

benchmark: $(UV)
	$(RUN) python -m benchmarks "$(PHOTOS)" $(if $(REFERENCE),--reference "$(REFERENCE)") \
		$(if $(TRIALS),--trials "$(TRIALS)") $(if $(HUMAN),--human "$(HUMAN)") \
		$(if $(COLOUR_PHOTOS),--colour-photos "$(COLOUR_PHOTOS)") $(if $(ONLY),--only $(ONLY))
	$(RUN) python -m docs.headlines

wheel: $(UV)
	$(UV) build --wheel

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

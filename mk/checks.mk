# What CI asks of the code, beyond its tests.

C_FILES := $(sort $(shell find $(LAYERS) tests tools -name '*.[ch]'))
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
# The analyser's own bound on paths makes a whole run ten times slower; `make tidy ANALYSIS=` has it.
ANALYSIS ?= -Xclang -analyzer-config -Xclang max-nodes=4000
# One build serves the sanitized tests and the fuzzers, and shows clang's warnings.
SANITIZE := -O1 -gline-tables-only -fsanitize=address,undefined,float-cast-overflow,fuzzer-no-link \
    -fno-sanitize-recover=all
# The tests start it thousands of times, and a fixed address saves relocating it each time.
SANITIZED := BUILD=build/sanitized CC=clang CFLAGS='$(SANITIZE) -fno-pie' LDFLAGS=-no-pie COLD_CFLAGS=-O0
# Tracing comparisons guides a fuzzer through a parser, and only slows the rest.
NO_PARSERS := base/containers/ models/layer_ models/step sim/ report/ studies/calibration/fit/ \
    studies/capacity/ studies/tune/ tests/
$(foreach start,$(NO_PARSERS),build/sanitized/$(start)%.o): \
    CPPFLAGS += -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth

.PHONY: deps-ci format check-format tidy check-layers test-sanitized validate
deps-ci: ## install all that .ci/run needs
	@sh tools/deps.sh ci

format: ## format all code
	@clang-format -i $(C_FILES)

check-format:
	@clang-format --dry-run -Werror $(C_FILES)

tidy: $(TIDY_STAMPS) ## run clang-tidy on source and tests

$(BUILD)/tidy/%.ok: %.c .clang-tidy | $(GENERATED)
	@mkdir -p $(@D)
	@echo "TIDY $<"
	@clang-tidy --quiet $< -- $(LANGUAGE) $(INCLUDES) -fno-caret-diagnostics $(ANALYSIS)
	@$(CC) $(LANGUAGE) $(INCLUDES) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	@touch $@

check-layers: ## check that folders include only from those below them, and that types differ in name
	sh tools/check_layers.sh
	sh tools/check_type_names.sh $(LAYERS) tools

test-sanitized: ## run the tests under ASan and UBSan, with clang
	@$(MAKE) test $(SANITIZED)

# Each script in tests/real_data checks the product against other people's files, kept in DATA.
REAL_DATA_CHECKS := $(patsubst tests/real_data/%.sh,validate-%,$(wildcard tests/real_data/*.sh))
.PHONY: $(REAL_DATA_CHECKS)
validate: $(REAL_DATA_CHECKS) ## check against the real traces and measurements in DATA
$(REAL_DATA_CHECKS): validate-%: fleetwatt
	bash tests/real_data/$*.sh $(DATA)

# What .ci/run does after the plain tests. The checks share the cores, the longest first.
CI_STEPS := $(patsubst .ci/steps/%.sh,step-%,$(wildcard .ci/steps/*.sh))
.PHONY: ci ci-sanitized $(CI_STEPS)
ci: check-format check-layers check-circles ci-sanitized $(CI_STEPS) check-examples check-scripts test-pages \
    $(if $(wildcard $(DATA)),validate) tidy

ci-sanitized:
	@$(MAKE) test check-docs fuzz-all FUZZ_SECONDS=3 FUZZ_FLAGS=-seed=1 $(SANITIZED)

$(CI_STEPS): step-%: fleetwatt
	+bash .ci/steps/$*.sh

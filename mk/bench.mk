# Each script in tests/bench times the whole process, and says whether it meets its targets.

BENCHES ?= $(basename $(notdir $(wildcard tests/bench/*.sh)))
BENCH_TOOLS := $(patsubst tests/bench/%.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

.PHONY: bench
bench: fleetwatt $(BENCH_TOOLS) ## time it; BENCHES=replay picks a script
	@status=0; for name in $(BENCHES); do \
	    TOOLS=$(BUILD) bash tests/bench/$$name.sh $(DATA) || status=1; done; exit $$status

$(BENCH_TOOLS): $(BUILD)/%: tests/bench/%.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) -O2 -o $@ $< -lcsv -lm

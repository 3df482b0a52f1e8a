# libFuzzer targets under ASan and UBSan, and the threads of a sweep under ThreadSanitizer.

FUZZERS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 60
FUZZ_SUPPORT := $(call objects_of,$(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c)))
FUZZ_RUNS := $(FUZZERS:%=fuzz-%)
CONFINED_CALLS := open stat access realpath opendir

.PHONY: fuzz fuzz-all $(FUZZ_RUNS)
fuzz: ## fuzz each parser for FUZZ_SECONDS, with clang; FUZZERS=trace picks one
	@$(MAKE) fuzz-all $(SANITIZED)

fuzz-all: $(FUZZ_RUNS)
$(FUZZ_RUNS): fuzz-%: $(BUILD)/fuzz_%
	@sh tests/fuzz/run.sh $(BUILD) $* -max_total_time=$(FUZZ_SECONDS) $(FUZZ_FLAGS)

.PRECIOUS: $(BUILD)/tests/%.o $(BUILD)/fuzz_%
$(BUILD)/fuzz_%: $(BUILD)/tests/fuzz/fuzz_%.o $(FUZZ_SUPPORT) $(LIBRARY_OBJECTS)
	@echo "LINK $@"
	@$(LINK) -fsanitize=fuzzer $(CONFINED_CALLS:%=-Wl,--wrap=%)

.PHONY: test-threads
test-threads: ## run the commands that use threads under ThreadSanitizer
	@$(MAKE) build/threads/fleetwatt BUILD=build/threads CFLAGS='-O0 -g1 -fsanitize=thread'
	bash tests/fuzz/threads.sh build/threads/fleetwatt

# libFuzzer targets under ASan and UBSan, and the threads of a sweep under ThreadSanitizer.

FUZZERS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 60
# Loops over an empty array add 0 to NULL, which the last flag defines, as C2y does.
FUZZ_CFLAGS ?= $(SANITIZE) -fsanitize=fuzzer-no-link -fno-delete-null-pointer-checks
FUZZ_SUPPORT := $(call objects_of,$(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c)))
# No target calls these, and leaving them out shortens the build.
NOT_FUZZED := report/live $(addprefix studies/,calibration capacity lessons meter compare tune)
FUZZ_LIBRARY := $(filter-out $(foreach folder,$(NOT_FUZZED),$(BUILD)/$(folder)/%),$(LIBRARY_OBJECTS))
FUZZ_RUNS := $(FUZZERS:%=fuzz-%)
CONFINED_CALLS := open stat access realpath opendir

.PHONY: fuzz fuzzers $(FUZZ_RUNS)
fuzz: $(FUZZ_RUNS) ## fuzz each parser for FUZZ_SECONDS, with clang; FUZZERS=trace picks one

fuzzers:
	@$(MAKE) $(FUZZERS:%=build/fuzz/fuzz_%) BUILD=build/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)'

$(FUZZ_RUNS): fuzz-%: fuzzers
	@sh tests/fuzz/run.sh build/fuzz $* -max_total_time=$(FUZZ_SECONDS) $(FUZZ_FLAGS)

.PRECIOUS: $(BUILD)/tests/%.o
$(BUILD)/fuzz_%: $(BUILD)/tests/fuzz/fuzz_%.o $(FUZZ_SUPPORT) $(FUZZ_LIBRARY)
	@echo "LINK $@"
	@$(LINK) -fsanitize=fuzzer $(CONFINED_CALLS:%=-Wl,--wrap=%)

.PHONY: test-threads
test-threads: ## run the commands that use threads under ThreadSanitizer
	@$(MAKE) build/threads/fleetwatt BUILD=build/threads CFLAGS='-O0 -g1 -fsanitize=thread'
	bash tests/fuzz/threads.sh build/threads/fleetwatt

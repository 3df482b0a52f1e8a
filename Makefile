# `make help` lists the targets. Further ones live in mk/, a file for each subject.

VERSION := 0.2.0
BUILD ?= build/release
DATA ?= ../shared
CFLAGS ?= -O2 -g -flto=auto
JOBS ?= $(shell getconf _NPROCESSORS_ONLN 2>/dev/null || echo 2)

# Sub-makes share the top one's jobs. Nothing waits for deps-ci, so goals after it run in turn.
ifeq ($(filter deps-ci,$(MAKECMDGOALS))$(filter-out 0,$(MAKELEVEL)),)
MAKEFLAGS += -j$(JOBS)
endif
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:

LAYERS := base models traces sim scenarios report studies cli
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat
# Fused multiply-adds would make results differ between processors. Loops over empty arrays rely on
# NULL + 0, which -fno-delete-null-pointer-checks defines.
LANGUAGE := -std=c11 -D_XOPEN_SOURCE=700 -D_DEFAULT_SOURCE -ffp-contract=off -fno-math-errno -pthread \
    -fno-delete-null-pointer-checks
INCLUDES := -I. -I$(BUILD)/gen
LIBS := -lgsl -lgslcblas -lcsv -linih -ljansson -lyaml -llua5.4 -lz -lncursesw -lm

sources_in = $(sort $(shell find $(1) -name '*.c'))
objects_of = $(patsubst %.c,$(BUILD)/%.o,$(1))
LIBRARY_SOURCES := $(call sources_in,$(filter-out cli,$(LAYERS)))
CLI_SOURCES := $(call sources_in,cli)
TEST_SOURCES := $(call sources_in,$(wildcard $(addprefix tests/,$(LAYERS) end_to_end support)))
DATA_FILES := $(sort $(shell find $(LAYERS) -name '*.ini' -o -name '*.css' -o -name '*.js'))
# Every request passes through these layers. They are optimised together, once, into one object.
HOT_LAYERS := base models traces sim
HOT_SOURCES := $(call sources_in,$(HOT_LAYERS))
LIBRARY_OBJECTS := $(call objects_of,$(filter-out $(HOT_SOURCES),$(LIBRARY_SOURCES))) \
    $(BUILD)/hot_layers.o $(BUILD)/gen/embedded_files.o
GENERATED := $(BUILD)/gen/policies.inc $(BUILD)/gen/commands.inc $(BUILD)/gen/version.inc

.PHONY: all deps run test clean help FORCE
all: fleetwatt ## build ./fleetwatt

fleetwatt: $(BUILD)/fleetwatt
	@cp -f $< $@

deps: ## install what the build and the tests need
	@sh tools/deps.sh build

# In `make deps test`, nothing compiles until the packages are there.
$(GENERATED) $(BUILD)/measure $(BUILD)/read_floor: | $(filter deps,$(MAKECMDGOALS))

run: fleetwatt ## run a built-in scenario
	./fleetwatt run chat

# Criterion exits 0 when it runs no test. It finds the tests through /proc/self/exe.
NO_TESTS = $(if $(ONLY),check ONLY=suite/test against $(BUILD)/unit_tests --list,mount /proc)
test: $(BUILD)/unit_tests $(BUILD)/fleetwatt ## run the Criterion suite; ONLY='suite/*' picks tests
	@rm -f $(BUILD)/tests.tap
	FLEETWATT=$(abspath $(BUILD)/fleetwatt) $(BUILD)/unit_tests --jobs $(JOBS) \
	    --tap=$(BUILD)/tests.tap $(if $(ONLY),--filter '$(ONLY)')
	@grep -s '^ok ' $(BUILD)/tests.tap | grep -qv '# SKIP' || \
	    { echo "No test ran: $(NO_TESTS)." >&2; exit 1; }

clean: ## remove everything built
	rm -rf build fleetwatt

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' Makefile mk/*.mk | \
	    awk -F'|' '{ printf "  %-18s %s\n", $$1, $$2 }'

LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBS)
COMPILE = $(CC) $(LANGUAGE) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/fleetwatt: $(call objects_of,$(CLI_SOURCES)) $(LIBRARY_OBJECTS)
	@echo "LINK $@"
	@$(LINK)

# Without this flag, gcc would leave the optimising to each later link. Clang lacks it.
FINISH_LTO = $(shell $(CC) -flinker-output=nolto-rel -w -E -xc /dev/null >/dev/null 2>&1 && \
    echo -flinker-output=nolto-rel)
$(BUILD)/hot_layers.o: $(call objects_of,$(HOT_SOURCES))
	@echo "LINK $@"
	@$(CC) $(filter-out -fsanitize=%,$(CFLAGS)) -r -nostdlib $(FINISH_LTO) -o $@ $^

$(BUILD)/unit_tests: $(call objects_of,$(TEST_SOURCES)) $(LIBRARY_OBJECTS)
	@echo "LINK $@"
	@$(LINK) -lcriterion

# Optimising the tests themselves costs more time than it saves.
$(BUILD)/tests/%.o: tests/%.c | $(GENERATED)
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -O0 -fno-lto -Wall -Wextra -Wno-string-concatenation $(WERROR)

# The other layers run once for each command.
COLD_CFLAGS ?= -fno-lto
$(foreach layer,$(filter-out $(HOT_LAYERS),$(LAYERS)),$(BUILD)/$(layer)/%.o): LAYER_CFLAGS = $(COLD_CFLAGS)
# Loading two members at once, just after each was stored, stalls the processor for 3% of a replay.
# Within that one object, gcc inlines only functions that no shared library could replace.
$(foreach layer,$(HOT_LAYERS),$(BUILD)/$(layer)/%.o): LAYER_CFLAGS = -fno-tree-slp-vectorize -fvisibility=hidden

$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) $(LAYER_CFLAGS) $(WARNINGS) $(WERROR)

$(BUILD)/gen/embedded_files.o: $(BUILD)/gen/embedded_files.c | $(GENERATED)
	@$(COMPILE) -fno-lto

# Rewrites the target only when its text changes, so that nothing rebuilds without need.
write_list = mkdir -p $(@D); printf '%s\n' $(1) | cmp -s - $@ || printf '%s\n' $(1) >$@
entries_for = $(foreach file,$(sort $(wildcard $(1))),'ENTRY($(basename $(notdir $(file))))')

# A policy or a command is one file, which defines a descriptor of the same name.
POLICY_SOURCES := $(filter-out sim/policies/script/%,$(wildcard sim/policies/*/*.c))
$(BUILD)/gen/policies.inc: FORCE
	@$(call write_list,$(call entries_for,$(POLICY_SOURCES)))
$(BUILD)/gen/commands.inc: FORCE
	@$(call write_list,$(call entries_for,cli/commands/command_*.c))
$(BUILD)/gen/version.inc: FORCE
	@$(call write_list,'"$(VERSION)"')
$(BUILD)/gen/data_files.list: FORCE
	@$(call write_list,$(DATA_FILES))

$(BUILD)/gen/embedded_files.c: tools/embed.sh $(DATA_FILES) $(BUILD)/gen/data_files.list
	@sh tools/embed.sh $(DATA_FILES) >$@

include $(sort $(wildcard mk/*.mk))
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)

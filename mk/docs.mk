# The reference, the glossary, the man page and bash completion, made from the program's own tables.

MANUAL_SOURCES := $(call sources_in,tools/manual) $(filter-out cli/main.c,$(CLI_SOURCES))
PAGES ?= $(wildcard README.md docs/*.md)

.PHONY: docs manuals check-docs check-links check-examples
GENERATED_PAGES := $(BUILD)/reference.md $(BUILD)/glossary.md
docs: $(GENERATED_PAGES) ## write docs/reference.md and docs/glossary.md again
	@cp $^ docs/

manuals: $(BUILD)/fleetwatt.1 $(BUILD)/fleetwatt.bash ## make the man page and bash completion

check-docs: $(GENERATED_PAGES) check-links
	@for page in $(notdir $(GENERATED_PAGES)); do diff -u docs/$$page $(BUILD)/$$page || \
	    { echo "docs/$$page is stale; run 'make docs'" >&2; exit 1; }; done

check-links: ## check the manual's links, and that the README lists every page
	@bash tools/check_links.sh

check-examples: fleetwatt ## run the commands that the manual shows; PAGES=FILE picks a page
	@bash tools/run_examples.sh $(PAGES)

$(BUILD)/manual: $(call objects_of,$(MANUAL_SOURCES)) $(LIBRARY_OBJECTS)
	@echo "LINK $@"
	@$(LINK)

$(BUILD)/reference.md: $(BUILD)/manual
	@$< markdown >$@
$(BUILD)/glossary.md: $(BUILD)/manual
	@$< glossary >$@
$(BUILD)/fleetwatt.1: $(BUILD)/manual
	@$< roff >$@
$(BUILD)/fleetwatt.bash: $(BUILD)/manual tools/manual/completion.bash
	@$< bash >$@
	@cat tools/manual/completion.bash >>$@

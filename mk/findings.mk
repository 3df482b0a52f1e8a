# The parts of the manual that the lessons write. Their figures follow the catalog.

.PHONY: findings
findings: fleetwatt $(BUILD)/lesson_image ## rewrite docs/findings.md and docs/images/u-curve.svg
	@mkdir -p docs/images
	./fleetwatt learn findings --format markdown >$(BUILD)/findings.md
	@{ printf '%s\n\n' '<!-- Written by `make findings`, from studies/lessons/builtin/findings.ini. -->'; \
	    sed 's/^##/#/' $(BUILD)/findings.md | sed '$$d'; } >docs/findings.md
	$(BUILD)/lesson_image u-curve 0 >$(BUILD)/u-curve.svg
	@cp $(BUILD)/u-curve.svg docs/images/

$(BUILD)/lesson_image: $(BUILD)/tools/lesson_image.o $(LIBRARY_OBJECTS)
	@$(LINK)

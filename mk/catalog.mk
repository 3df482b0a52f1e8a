# The fit of the built-in cards and engines, and the page that reports its errors.

.PHONY: catalog
catalog: $(BUILD)/fit_catalog ## fit the cards and engines to DATA, and rewrite docs/accuracy.md
	bash tools/catalog/refit.sh $< $(DATA) whole $(BUILD)/judgement.json
	@$(MAKE) fleetwatt
	bash tests/real_data/accuracy.sh $(DATA) $(BUILD)/judgement.json

$(BUILD)/fit_catalog: $(call objects_of,$(call sources_in,tools/catalog)) $(LIBRARY_OBJECTS)
	@echo "LINK $@"
	@$(LINK)

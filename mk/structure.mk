# What the compiled objects show of the code's structure.

.PHONY: check-circles
check-circles: $(call objects_of,$(CLI_SOURCES) $(LIBRARY_SOURCES)) ## check that calls between files run one way
	@sh tools/check_circles.sh $^

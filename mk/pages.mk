# The HTML reports and lessons: their scripts, and how they behave in a browser.

SCRIPTS := $(wildcard report/html/assets/*.js)

.PHONY: check-scripts test-pages
# Only Debian's own Node.js finds Debian's modules without NODE_PATH.
check-scripts: ## lint and type-check the pages' scripts
	NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint --format unix $(SCRIPTS) tests/pages
	tsc --allowJs --checkJs --noEmit --strict --target es2019 --lib es2019,dom --typeRoots none \
	    --skipLibCheck $(SCRIPTS)

test-pages: fleetwatt ## try the pages in Chromium; screenshots go to build/pages
	node tests/pages/run.js ./fleetwatt build/pages

sample.py:
	test -z "$(filter -j997,$(MAKEFLAGS))"
	touch $@

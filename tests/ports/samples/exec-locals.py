# needs: python-3.13
def version(major):
    if major:
        exec(compile("__version__ = f'{major}.0'", "version.py", "exec"))
    return locals()["__version__"]


assert version(2) == "2.0"

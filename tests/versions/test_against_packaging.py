"""src/version/ gives the answers of Python's packaging, on seeded random input."""

import collections
import random
import re
import subprocess

from packaging.markers import InvalidMarker, Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, Specifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from support.command import BINARY

# `make test` builds it with the unit tests.
DRIVER = BINARY.parent / "version_driver"
CASES = 5000
INVALID = (InvalidMarker, InvalidRequirement, InvalidSpecifier, InvalidVersion)
RELATIONS = ["==", "!=", "<", "<=", ">", ">=", "~="]
TEXTS = {
    "os_name": ["posix", "nt"],
    "sys_platform": ["linux", "linux2", "win32", "darwin"],
    "platform_machine": ["x86_64", "aarch64", "x86_64 aarch64"],
    "extra": ["cuda-all", "Cuda_All", "dev"],
}


class Generator(random.Random):
    """Small numbers make versions that are equal, or nearly so, common."""

    def maybe(self, text, chance=0.25):
        return text if self.random() < chance else ""

    def space(self):
        return self.choice(["", "", " ", "  "])

    def release(self):
        return ".".join(self.choices(["0", "0", "1", "1", "2", "10"], k=self.randint(1, 3)))

    def suffix(self, words):
        before, after = self.choices(["", "", ".", "-", "_"], k=2)
        return before + self.choice(words.split()) + after + self.choice(["", "0", "1", "02"])

    def version(self, release=None, local=0.25):
        segments = self.choices(["cu121", "CPU", "1", "01", "9", "10", "a"], k=self.randint(1, 3))
        return (
            self.maybe("v", 0.05)
            + self.maybe(self.choice(["0!", "1!"]), 0.1)
            + (release or self.release())
            + self.maybe(".0", 0.2)
            + self.maybe(self.suffix("a b c rc RC alpha beta pre preview"))
            + self.maybe(self.choice([self.suffix("post rev r"), "-1"]))
            + self.maybe(self.suffix("dev"))
            + self.maybe("+" + self.choice(".-_").join(segments), local)
        )

    def specifiers(self, release=None):
        def clause():
            near = self.choice([release, None])
            bound = self.version(near, local=0.1)
            if self.random() < 0.15:
                return self.choice(["==", "==", "!=", ">="]) + (near or self.release()) + ".*"
            relation = self.choice([*RELATIONS, "==="])
            # packaging cuts the prefix of "~=" from the text as written, so it needs normal text.
            return relation + self.space() + (str(Version(bound)) if relation == "~=" else bound)

        return f",{self.space()}".join(clause() for _ in range(self.choice([1, 1, 1, 2, 3])))

    def marker(self, depth=3):
        if depth and self.random() < 0.5:
            joined = self.choice([" and ", " or "]).join(self.marker(depth - 1) for _ in range(2))
            return self.choice([joined, f"({self.space()}{joined})"])
        if self.random() < 0.5:
            name = self.choice(["python_version", "python_full_version"])
            text = self.choice(["3.8", "3.9", "3.10", "3.10.2", "3.11.0", "3.13.0rc1"])
            relation = self.space() + self.choice(RELATIONS) + self.space()
        else:
            name = self.choice(list(TEXTS))
            text = self.choice(TEXTS[name])
            relation = self.choice(["==", " != ", " in ", " not in ", " < ", ">="])
        quote = self.choice("'\"")
        return relation.join([name, quote + text + quote][:: self.choice([1, 1, -1])])

    def requirement(self):
        extras = self.sample(["cuda12", "And_Cuda", "a.b"], self.randint(0, 3))
        source = self.choice(
            [
                "",
                self.specifiers(),
                f"({self.specifiers()})",
                "@ https://example.org/a;b/torch-2.4.0%2Bcu121.whl#sha256=0 ",
                "@git+https://example.org/a.git@v1 ",
            ]
        )
        return self.space().join(
            [
                self.choice(["torch", "Flash_Attn", "zope.interface", "a-_.b", "x", "-x", "x y"]),
                self.maybe(f"[{', '.join(extras)}]"),
                # packaging reads a comma after "===" as part of the version.
                source.replace("===", "=="),
                self.maybe(f";{self.space()}{self.marker(1)}", 0.4),
            ]
        )

    def mistyped(self, text, characters):
        """Sometimes drops a character, or adds one."""
        if self.random() < 0.8:
            return text
        at = self.randrange(len(text))
        return text[:at] + self.choice([text[at + 1 :], self.choice(characters) + text[at:]])


def check(question, cases, oracle, normalise=str):
    """Returns how often each answer was given."""
    lines = "".join("|".join([question, *case]) + "\n" for case in cases)
    done = subprocess.run([DRIVER], input=lines, capture_output=True, text=True, check=True)
    counts = collections.Counter()
    wrong = []
    for case, answer in zip(cases, done.stdout.splitlines(), strict=True):
        try:
            expected = str(oracle(*case))
        except INVALID:
            expected = "invalid"
        counts[expected] += 1
        if (answer if "invalid" in (answer, expected) else normalise(answer)) != expected:
            wrong.append((case, answer, expected))
    assert not wrong, f"{len(wrong)} differ, such as {wrong[:5]}"
    return counts


def test_versions_are_normalised_or_refused():
    make = Generator(1)
    cases = [[make.mistyped(make.version(), ".-_+!ax1 ")] for _ in range(CASES)]
    assert 100 < check("version", cases, Version)["invalid"] < CASES / 4


def test_versions_are_ordered():
    def order(left, right):
        return f"{Version(left) < Version(right)}|{Version(left) == Version(right)}"

    make = Generator(2)
    releases = [make.choice([make.release(), "1.0", None]) for _ in range(2 * CASES)]
    counts = check("compare", [[make.version(one), make.version(one)] for one in releases], order)
    assert min(counts["True|False"], counts["False|True"], counts["False|False"]) > 100


def contains(version, specifiers):
    # One by one, since a SpecifierSet would merge "===1.0" with "===1.0.0".
    clauses = [Specifier(clause) for clause in specifiers.split(",")]
    return all(clause.contains(version, prereleases=True) for clause in clauses)


def test_specifiers():
    make = Generator(3)
    releases = [make.release() for _ in range(4 * CASES)]
    cases = [[make.version(one), make.specifiers(one)] for one in releases]
    # Debian 12's packaging ignores the epoch when it matches a prefix. The unit tests cover that.
    cases = [case for case in cases if not re.search(r"\d!.*(\*|~=)|~=.*\d!", str(case))]
    counts = check("satisfies", cases, contains)
    assert min(counts["True"], counts["False"], counts["invalid"]) > 1000


def test_specifiers_on_dotted_versions():
    make = Generator(4)
    forms = [*(relation + "{}.1" for relation in RELATIONS), "<{}", ">={}", "=={}.*", "!={}.*"]
    cases = [[make.release(), make.choice(forms).format(make.release())] for _ in range(CASES)]
    counts = check("release satisfies", cases, contains)
    assert min(counts["True"], counts["False"]) > 1000


def test_markers():
    def evaluate(marker, *values):
        # Debian 12's packaging ignores text after a marker, except within a requirement.
        Requirement(f"name; {marker}")
        return Marker(marker).evaluate(dict(value.split("=") for value in values))

    make = Generator(5)
    cases = []
    for _ in range(CASES):
        python = make.choice(["3.8.20", "3.9.0", "3.10.2", "3.11.0", "3.13.0rc1"])
        values = {name: make.choice(texts) for name, texts in TEXTS.items()}
        values |= {"python_full_version": python, "python_version": python.rpartition(".")[0]}
        slip = make.maybe(make.choice(["({}", "{})", "{} and", "or {}", "x{}", "{} '"]), 0.1)
        marker = (slip or "{}").format(make.marker())
        cases.append([marker, *(f"{name}={value}" for name, value in values.items())])
    counts = check("marker", cases, evaluate)
    assert min(counts["True"], counts["False"], counts["invalid"]) > 300


def test_requirements():
    def described(name, extras, specifiers, url, marker):
        clauses = sorted(hash(clause) for clause in SpecifierSet(specifiers))
        # packaging normalises the name of an extra only in a marker's first comparison.
        marker = marker and str(Marker(marker)).replace("Cuda_All", "cuda-all")
        return str([name, sorted(extras), clauses, url, marker])

    def ours(answer):
        name, extras, *rest = answer.split("|")
        return described(name, filter(None, extras.split(",")), *rest)

    def theirs(text):
        parsed = Requirement(text)
        return described(
            canonicalize_name(parsed.name),
            map(canonicalize_name, parsed.extras),
            str(parsed.specifier),
            parsed.url or "",
            str(parsed.marker or ""),
        )

    make = Generator(6)
    counts = check("requirement", [[make.requirement()] for _ in range(CASES)], theirs, ours)
    assert 500 < counts["invalid"] < CASES / 2

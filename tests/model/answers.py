"""Whatever a weak model says becomes a capped page, whose citations are the source's own lines.

The pages are printed for a person to judge. Nothing here claims that an answer is right.
"""

import re

from model.llama import CAP, Asker, llama
from resilience.claims import claim, run
from support.weir import Weir

LIMITS = {"max_input_tokens": 1000, "max_output_tokens": 60}

REVIEWS = """\
The kettle arrived two weeks late, and nobody told me why.
It boils quickly and looks good on the counter.
The lid cracked on the third day, and now steam escapes.
My parcel was late, so it missed my mother's birthday.
A fair price for a sturdy kettle. I would buy it again.
The box was soaked through when the courier left it.
Delivery took a month. The kettle itself is fine.
The handle stays cool, which my old one never did.
Support sent a refund within a day, with no questions.
The cord is too short to reach the socket in my kitchen.
It is quiet enough to use while the baby sleeps.
Late again. This is my second order that came late.
The blue one is darker than it looks in the photograph.
I use it for tea every morning and have had no trouble.
The filter is easy to take out and rinse under the tap.
Water tasted of plastic for the first week, then cleared.
It switches itself off as soon as the water has boiled.
The manual is only in German, which I cannot read at all.
We bought three for the office, and all of them still work.
The spout drips on the table whenever I pour slowly.
"""

QUESTIONS = ["What happened to the lid?", "What do they complain about?", "Who won the election?"]


def check(name: str, asker: Asker, page: str, source: str) -> None:
    """Holds the page against the source, and against its receipt."""
    print(page)
    receipt, lines = asker.receipts()[-1], source.splitlines()
    cited = re.findall(r"^(\d+): (.*?)…?$", page, re.MULTILINE)
    tokens = receipt["tokens"]
    given = tokens["input"] + tokens["cache_read"]
    usage = f"used {given} input and {tokens['output']} output tokens"
    claim(
        receipt["outcome"] == "ok"
        and len(page.rstrip("\n").encode()) <= CAP
        and all(lines[int(number) - 1].startswith(text) for number, text in cited)
        and ("It is unsupported" in page) == (not cited)
        and not receipt["estimated"]
        and usage in page
        and 0 < given <= LIMITS["max_input_tokens"]
        and 0 < tokens["output"] <= LIMITS["max_output_tokens"],
        f"{name}: it {usage}, with {receipt['citations']} citations "
        f"and {receipt['dropped_citations']} dropped",
    )


def main(weir: Weir) -> None:
    with llama(window=1100) as url:
        for api in ("chat", "messages"):
            asker = Asker.of(weir, url, api, **LIMITS)
            first = asker.cut(REVIEWS)
            for question in QUESTIONS:
                page = asker.read(first, "--ask", question)
                check(f"{api}, {question}", asker, page, REVIEWS)
            is_same = asker.read(first, "--ask", QUESTIONS[-1]) == page
            claim(is_same and len(asker.receipts()) == len(QUESTIONS), f"{api}: an answer is kept")

        many = REVIEWS * 50
        page = asker.cut(many, "--about", "the cracked lid")
        check("unprompted", asker, page, many)
        claim("saw part" in page, "unprompted: the page says that the model saw part")

        for api in ("chat", "messages"):
            asker = Asker.of(weir, url, api, max_input_tokens=4000)
            first = asker.cut(many)
            error = asker.read(first, "--ask", QUESTIONS[0]).splitlines()[-1]
            still_reads = "cracked" in asker.read(first, "--lines", "3")
            claim("more than the model can take" in error and still_reads, f"{api}: {error}")


if __name__ == "__main__":
    run(main)

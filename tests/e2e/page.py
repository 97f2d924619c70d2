"""The page of `dwell view` as a user meets it. Tests get one from the fixture `page`."""

import re

import pytest

from page_data import spans

ENTER, ESCAPE, SHIFT, TAB = "\ue007", "\ue00c", "\ue008", "\ue004"
LEFT, UP, RIGHT, DOWN = "\ue012", "\ue013", "\ue014", "\ue015"
UNITS_NS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}


class Page:
    def __init__(self, window):
        self.window = window
        self.text = window.text

    def load(self, place, fragment="", **options):
        self.window.open(place, fragment, **options)
        return self.await_ready()

    def await_ready(self):
        """Waits until the page is drawn, and has all that it asked a server for."""
        self.window.wait(lambda: self.window.script(
            "return document.querySelector('body[data-ready], #notices .notice') !== null &&"
            "!document.querySelector('[aria-busy=true]')"))
        return self

    def value(self, selector):
        return self.window.script("return document.querySelector(arguments[0]).value", selector)

    def range(self):
        return tuple(nanoseconds(self.value(f"#range-{end}")) for end in ("from", "to"))

    def type_range(self, start, end):
        self.window.script("const field = document.querySelector('#range-from');"
                           "field.focus(); field.select()")
        self.press(start, TAB, end, ENTER)

    def call(self):
        """What the side panel says about the chosen call, or None."""
        labels, values, stack = (self.texts(f"section[aria-label='This call'] {tag}")
                                 for tag in ("dt", "dd", "li"))
        return dict(zip(labels, values), stack=stack) if stack else None

    def outline(self):
        """The top and bottom in the window of the dark outline in the middle of the timeline."""
        return self.window.script("""
            const canvas = document.querySelector("canvas");
            const {width, height} = canvas;
            const {data} = canvas.getContext("2d").getImageData(width / 2, 0, 1, height);
            const dark = [...Array(height).keys()].filter((y) =>
                data[4 * y + 3] === 255 && data[4 * y] === 0x1f);
            return [dark[0], dark.pop()].map((y) => y + canvas.getBoundingClientRect().top);""")

    def contrast(self, selector):
        """Of an element's text with its background, as WCAG defines it."""
        def luminance(name):
            colour = element.value_of_css_property(name)
            parts = [((int(part) / 255 + 0.055) / 1.055) ** 2.4
                     for part in re.findall(r"\d+", colour)]
            return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2] + 0.05

        element = self.window.find(selector)
        assert element.value_of_css_property("opacity") == "1"
        darker, lighter = sorted(map(luminance, ("color", "background-color")))
        return lighter / darker

    def texts(self, selector):
        return self.window.script("return [...document.querySelectorAll(arguments[0])]"
                                  ".map((element) => element.textContent)", selector)

    def element(self, selector, text):
        return self.window.find_all(selector)[self.texts(selector).index(text)]

    def click(self, selector, text):
        self.element(selector, text).click()

    def press(self, *keys):
        self.window.actions().send_keys(*keys).perform()

    def share(self, name):
        """How much of the flame graph's width a frame takes."""
        return self.window.script(
            "const width = (name) => [...document.querySelectorAll('.frame')]"
            ".find((frame) => frame.textContent === name).getBoundingClientRect().width;"
            "return width(arguments[0]) / width('all')", name)

    def table(self):
        titles, cells = self.texts("#table th"), self.texts("#table td")
        lines = [cells[i:i + len(titles)] for i in range(0, len(cells), len(titles))]
        return {line[0]: dict(zip(titles, line)) for line in lines}

    def links(self, section):
        return self.texts(f"section[aria-label='{section}'] .link .label")

    def point(self, x, y):
        """Moves to a place on the timeline: a fraction of its width, and pixels from its top."""
        box = self.window.find("canvas").rect
        return self.window.actions().move_to_element_with_offset(
            self.window.find("canvas"), round((x - 0.5) * (box["width"] - 20)),
            round(y - box["height"] / 2))


def slices_of(data, name):
    return [call for call in spans(data["timeline"]["slices"])
            if data["functions"]["name"][call["row"]] == name]


def nanoseconds(text):
    number, _, unit = text.partition(" ")
    return float(number) * UNITS_NS[unit or "ns"]


def shown(ns):
    """What three digits can say."""
    return pytest.approx(ns, rel=0.006)

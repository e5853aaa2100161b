"""Drives Chromium over the reports that page.rs has left in the current folder."""

import shutil
import unittest
from pathlib import Path

from playwright.sync_api import expect, sync_playwright


def setUpModule():
    global browser
    playwright = sync_playwright().start()
    unittest.addModuleCleanup(playwright.stop)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    unittest.addModuleCleanup(browser.close)


def centre(locator, axis="x"):
    box = locator.bounding_box()
    return box[axis] + box["width" if axis == "x" else "height"] / 2


def luminance(colour):
    channels = [int(part) / 255 for part in colour[4:-1].split(",")]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


class Page(unittest.TestCase):
    def open(self, name, **options):
        """Opens a file, which must ask for no other and report no error."""
        page = browser.new_page(offline=True, **options)
        address, events = Path(name).resolve().as_uri(), []
        page.on("request", lambda request: events.append(request.url))
        page.on("pageerror", events.append)
        page.on("console", events.append)
        page.goto(address)
        self.addCleanup(page.close)
        self.addCleanup(self.assertEqual, events, [address])
        return page

    def test_ratios_lie_on_a_log_axis_in_the_page_and_the_image(self):
        for name in ["rich.html", "rich.svg"]:
            page = self.open(name)
            entry = {
                kernel: page.locator(".entry", has_text=kernel)
                for kernel in ["half", "same", "fourfold", "wrong (refused)", "sum[size=10]"]
            }
            half, same, fourfold = (
                centre(entry[kernel].locator("use")) for kernel in ["half", "same", "fourfold"]
            )
            self.assertAlmostEqual(same, centre(page.locator(".parity").first), delta=1)
            self.assertGreater(same - half, 50)
            self.assertAlmostEqual(fourfold - same, 2 * (same - half), delta=1)
            expect(entry["same"].locator(".hollow")).to_have_count(1)
            expect(entry["half"].locator(".hollow")).to_have_count(0)
            expect(entry["wrong (refused)"].locator("use")).to_have_count(0)
            expect(entry["sum[size=10]"].locator(".value")).to_have_text("3.00x")

    def test_a_column_sorts_by_value_across_units_and_goes_back(self):
        table = self.open("rich.html").locator("#tables table").first
        kernels = table.locator("tbody tr:not([class]) th")
        for order, is_sorted in [
            (["half", "same", "fourfold", "wrong"], True),
            (["fourfold", "same", "half", "wrong"], True),
            (["half", "fourfold", "same", "wrong"], False),
        ]:
            table.get_by_role("button", name="new").click()
            expect(kernels).to_have_text(order)
            suffix = kernels.first.evaluate("one => getComputedStyle(one, '::after').content")
            self.assertEqual("loops" in suffix, is_sorted)
        expect(table.locator(".group")).to_have_text("loops")

    def test_a_label_opens_the_samples_counters_and_loops(self):
        page = self.open("rich.html")
        page.locator("#ratios a", has_text="half").click()
        detail = page.locator("details[open]")
        plots = detail.locator(".samples svg")
        expect(plots).to_have_count(3)
        expect(plots.first.locator("use[x$='%']")).to_have_count(9 * 12)
        expect(plots.nth(1)).to_contain_text("520.0 ns")
        shapes = plots.first.locator("use").evaluate_all("all => all.map(one => one.href.baseVal)")
        self.assertEqual(len(set(shapes)), 4)
        expect(detail.locator("table").last.locator("td")).to_have_text(["4.00k", "1.00k"])
        old, new = detail.locator("pre").all()
        expect(old).to_contain_text("addss")
        expect(new).to_contain_text("addps")
        self.assertEqual(centre(old, "y"), centre(new, "y"))

    def test_a_sweep_in_proportion_to_its_axis_is_a_straight_line(self):
        marks = self.open("rich.html").locator("#sweeps .series").first.locator("use").all()
        for axis in "xy":
            first, second, third = (centre(mark, axis) for mark in marks)
            self.assertGreater(abs(second - first), 20)
            self.assertAlmostEqual(third - second, 2 * (second - first), delta=3)

    def test_text_stands_out_in_light_and_dark(self):
        for scheme in ["light", "dark"]:
            page = self.open("rich.html", color_scheme=scheme)
            paper = luminance(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            self.assertEqual(paper < 0.1, scheme == "dark")
            inks = "all => [...new Set(all.map(one => getComputedStyle(one).color))]"
            for ink in page.locator("td, p, dt, .series").evaluate_all(inks):
                darker, lighter = sorted([luminance(ink), paper])
                self.assertGreater((lighter + 0.05) / (darker + 0.05), 4.5, ink)

    def test_nothing_widens_the_page_on_a_phone(self):
        for name in ["rich.html", "awkward.html"]:
            page = self.open(name, viewport={"width": 360, "height": 740})
            page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
            expect(page.locator(".samples svg").first).to_be_attached()
            self.assertLessEqual(page.evaluate("document.documentElement.scrollWidth"), 360)

    def test_the_plot_and_tables_need_no_script(self):
        page = self.open("rich.html", java_script_enabled=False)
        expect(page.locator("#ratios .value").first).to_have_text("0.50x")
        expect(page.locator("#tables")).to_contain_text("wrong, new: its answer differs")

    def test_names_stay_text(self):
        for name, scripts in [("awkward.html", 1), ("awkward.svg", 0)]:
            page = self.open(name)
            expect(page.locator("img, b, parsererror")).to_have_count(0)
            expect(page.locator("script")).to_have_count(scripts)
            text = page.evaluate("document.documentElement.textContent")
            self.assertIn("<img src=x onerror=document.title='markup'>", text)
            self.assertIn("</script></style></svg></title><b>&amp;\"'", text)


if __name__ == "__main__":
    unittest.main()

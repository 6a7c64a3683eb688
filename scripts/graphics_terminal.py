"""A pseudo-terminal that also has the kitty graphics protocol, and can paint its screen."""

import base64
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageFont
from pyte.screens import Char
from terminal import Terminal

CELL_WIDTH, CELL_HEIGHT, MARGIN = 10, 20, 14
FOREGROUND, BACKGROUND = "#dcdcdc", "#15171b"
REPLIES = {
    b"\x1b[>0q": "\x1bP>|recorder\x1b\\",
    b"\x1b[16t": f"\x1b[6;{CELL_HEIGHT};{CELL_WIDTH}t",
    b"\x1b]11;?\x07": f"\x1b]11;rgb:{BACKGROUND[1:3] * 2}/{BACKGROUND[3:5] * 2}/{BACKGROUND[5:] * 2}\x07",
}
# The sequences that pyte does not know.
EXTENSION = re.compile(rb"(\x1b_G[^\x1b]*\x1b\\|" + b"|".join(map(re.escape, REPLIES)) + b")")
FRAME_END = b"\x1b[6n"

# Terminals draw blocks and rules to fill the cell exactly, which a font does not: left, top, right, bottom.
HORIZONTAL, VERTICAL = (0, 10, 10, 11), (4, 0, 5, 20)
RECTANGLES = {chr(0x2580 + eighths): [(0, 20 - round(2.5 * eighths), 10, 20)] for eighths in range(1, 9)} | {
    "▀": [(0, 0, 10, 10)],
    "━": [(0, 8, 10, 13)],
    "╸": [(0, 8, 5, 13)],
    "─": [HORIZONTAL],
    "│": [VERTICAL],
}


@dataclass(frozen=True)
class Placement:
    column: int
    row: int
    png: bytes


@dataclass(frozen=True)
class Screenshot:
    cells: list[list[Char]]
    images: list[Placement]

    def paint(self) -> Image.Image:
        size = (len(self.cells[0]) * CELL_WIDTH + 2 * MARGIN, len(self.cells) * CELL_HEIGHT + 2 * MARGIN)
        canvas = Image.new("RGB", size, BACKGROUND)
        draw = ImageDraw.Draw(canvas)
        fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", 16) for weight in ("", "-Bold")]
        for row, line in enumerate(self.cells):
            for column, cell in enumerate(line):
                x, y = locate_cell(column, row)
                colors = [FOREGROUND if cell.fg == "default" else f"#{cell.fg}"]
                colors.append(BACKGROUND if cell.bg == "default" else f"#{cell.bg}")
                foreground, background = reversed(colors) if cell.reverse else colors
                draw.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), background)
                for left, top, right, bottom in RECTANGLES.get(cell.data, []):
                    draw.rectangle((x + left, y + top, x + right - 1, y + bottom - 1), foreground)
                if cell.data not in RECTANGLES and cell.data != " ":
                    draw.text((x, y), cell.data, foreground, fonts[cell.bold])
        for placement in self.images:
            image = Image.open(io.BytesIO(placement.png)).convert("RGBA")
            canvas.paste(image, locate_cell(placement.column, placement.row), image)
        return canvas


def locate_cell(column: int, row: int) -> tuple[int, int]:
    return MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT


class GraphicsTerminal(Terminal):
    """Takes the program's output a whole frame at a time, so that a screenshot is never half drawn."""

    def __init__(self, command: Sequence[str], size: tuple[int, int]) -> None:
        super().__init__(command, size, COLORTERM="truecolor")
        self.unprocessed = b""
        self.images: dict[str, Placement] = {}
        self.transfer_id, self.transfer_data = "", ""

    def feed(self, data: bytes) -> None:
        frames, separator, self.unprocessed = (self.unprocessed + data).rpartition(FRAME_END)
        for part in EXTENSION.split(frames + separator):
            if part in REPLIES:
                self.send(REPLIES[part])
            elif part.startswith(b"\x1b_G"):
                self.run_graphics_command(part[3:-2].decode())
            else:
                self.stream.feed(part)

    def run_graphics_command(self, command: str) -> None:
        control, _, payload = command.partition(";")
        keys = dict(pair.split("=") for pair in control.split(","))
        if keys.get("a") == "q":
            self.send(f"\x1b_Gi={keys['i']};OK\x1b\\")
        elif keys.get("a") == "d":
            self.images.pop(keys["i"], None)
        else:
            self.transfer_id = keys.get("i", self.transfer_id)
            self.transfer_data += payload
            if keys["m"] == "0":
                cursor = self.screen.cursor
                self.images[self.transfer_id] = Placement(cursor.x, cursor.y, base64.b64decode(self.transfer_data))
                self.transfer_data = ""

    def take_screenshot(self) -> Screenshot:
        screen = self.screen
        cells = [[screen.buffer[row][column] for column in range(screen.columns)] for row in range(screen.lines)]
        if any("\u2800" <= cell.data <= "\u28ff" for line in cells for cell in line):
            raise RuntimeError("the program fell back to braille, as on a slow link; record on an idle machine")
        return Screenshot(cells, list(self.images.values()))

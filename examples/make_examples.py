"""Draws the example images and their labels. None of them is used in training.

python examples/make_examples.py
"""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pytextdet.data.drawing import save_picture
from pytextdet.data.labels import Sample, Word
from pytextdet.data.writing import open_writer

FOLDER = Path(__file__).parent
Row = tuple[str, int, int, int]  # text, x, y, font size
Drawing = tuple[np.ndarray, list[Word]]


def panel(size: tuple[int, int], paper: str, ink: str, rows: list[Row]) -> Drawing:
    image = Image.new("RGB", size, paper)
    pen, words = ImageDraw.Draw(image), []
    for line, start, y, points in rows:
        font, x = ImageFont.load_default(points), float(start)
        for text in line.split():
            bold = points // 40
            pen.text((x, y), text, ink, font, stroke_width=bold)
            left, top, right, bottom = pen.textbbox((x, y), text, font, stroke_width=bold + 2)
            corners = [[left, top], [right, top], [right, bottom], [left, bottom]]
            words.append(Word(np.array(corners, float), text))
            x += font.getlength(text) + 0.36 * points
    return np.asarray(image), words


def hang(scene: Drawing, sign: Drawing, corners: list[tuple[int, int]]) -> None:
    """Put a sign into the scene, in perspective."""
    (wall, words), (pixels, labels) = scene, sign
    height, width = pixels.shape[:2]
    flat = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    view = cv2.getPerspectiveTransform(flat, np.array(corners, np.float32))
    cv2.fillConvexPoly(wall, np.add(corners, (7, 9)), (45, 35, 32), cv2.LINE_AA)
    cv2.warpPerspective(pixels, view, wall.shape[1::-1], wall, borderMode=cv2.BORDER_TRANSPARENT)
    words += [Word(cv2.perspectiveTransform(w.polygon[None], view)[0], w.text) for w in labels]


def street() -> Drawing:
    rng = np.random.default_rng(0)
    wall = np.full((600, 1280, 3), (176, 166, 152), np.uint8)
    for y in range(0, 600, 30):
        for x in range(-(y % 60), 1280, 76):
            brick = (np.array([142, 74, 56]) * rng.uniform(0.8, 1.15)).tolist()
            cv2.rectangle(wall, (x, y), (x + 72, y + 26), brick, cv2.FILLED)
    scene: Drawing = (wall, [])
    shop = [("HARBOUR BAKERY", 36, 22, 64), ("Fresh bread every morning", 110, 108, 32)]
    hours = [("Opening hours", 24, 16, 36), ("Monday 7:00", 24, 84, 26)]
    hours += [("Saturday 8:30", 24, 128, 26), ("Sunday closed", 24, 172, 26)]
    menu = [("Today", 100, 14, 46), ("Tomato soup $4.50", 26, 92, 28)]
    menu += [("Apple cake $3.20", 26, 140, 28), ("Coffee $2.00", 26, 188, 28)]
    way = [("Station Road", 34, 14, 46), ("Ferry terminal", 34, 84, 34)]
    sign = panel((630, 168), "#17423a", "#f6e7bd", shop)
    hang(scene, sign, [(60, 40), (700, 62), (700, 216), (60, 220)])
    sign = panel((290, 230), "#f4f1e8", "#222222", hours)
    hang(scene, sign, [(90, 300), (380, 296), (380, 520), (90, 540)])
    sign = panel((330, 250), "#25282b", "#eeeeee", menu)
    hang(scene, sign, [(480, 310), (800, 286), (826, 540), (492, 566)])
    sign = panel((350, 146), "#1d4f9c", "#ffffff", way)
    hang(scene, sign, [(850, 96), (1220, 36), (1220, 198), (850, 232)])
    sign = panel((240, 96), "#f2c230", "#b01818", [("SALE", 36, 8, 68)])
    hang(scene, sign, [(950, 340), (1180, 410), (1152, 500), (922, 432)])
    light = np.linspace(1.05, 0.85, 1280)[:, None]
    photo = cv2.GaussianBlur(wall, (0, 0), 0.8) * light + rng.normal(0, 2, wall.shape)
    return photo.clip(0, 255).astype(np.uint8), scene[1]


def receipt() -> Drawing:
    rows = [("CORNER MARKET", 70, 30, 34), ("12 Mill Lane", 150, 82, 20)]
    items = {"Whole milk": 1.15, "Brown rice": 2.4, "Green apples": 3.05, "Olive oil": 6.8}
    for i, (item, price) in enumerate({**items, "TOTAL": sum(items.values())}.items()):
        rows += [(item, 30, 150 + 38 * i, 22), (f"{price:.2f}", 330, 150 + 38 * i, 22)]
    paper = panel((420, 440), "#fbfaf5", "#303030", [*rows, ("Thank you", 155, 375, 22)])
    scene: Drawing = (np.full((560, 560, 3), (120, 104, 86), np.uint8), [])
    hang(scene, paper, [(84, 48), (502, 70), (480, 510), (60, 488)])
    return scene


def screen() -> Drawing:
    rows = [("Account settings", 40, 28, 34)]
    for i, (name, hint) in enumerate(
        [
            ("Notifications", "Choose when messages reach this device"),
            ("Privacy", "Control who can see your shared folders"),
            ("Storage", "You have used 42% of your space"),
        ]
    ):
        rows += [(name, 40, 110 + 84 * i, 22), (hint, 40, 142 + 84 * i, 16)]
        rows += [("Change", 600, 120 + 84 * i, 18)]
    return panel((720, 380), "#1e2127", "#dfe3ea", rows)


if __name__ == "__main__":
    drawings = {"receipt.jpg": receipt(), "screen.png": screen(), "street.jpg": street()}
    with open_writer("jsonl", FOLDER / "labels.jsonl", overwrite=True) as writer:
        for name, (pixels, words) in drawings.items():
            save_picture(pixels, FOLDER / "images" / name)
            size = (pixels.shape[1], pixels.shape[0])
            writer.write(Sample(f"images/{name}", words, upright=True, size=size))

"""An animation that saves itself as a GIF, and plays in a notebook."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from ..support.files import replacing

SECONDS = 10  # the length that a film aims for


class Film(FuncAnimation):
    """A matplotlib animation. Leave it as a notebook cell's last line to get a scrubber.

    Attributes:
        figure: The figure that it plays on.
        frames: How many frames it has.
        draw: `draw(k)` puts frame k on the figure, and returns the artists that it changed.
    """

    def __init__(self, figure: Any, draw: Callable[[int], Sequence[Any]], frames: int) -> None:
        self.figure, self.draw, self.frames = figure, draw, frames
        self.delay = int(np.clip(round(1000 * SECONDS / frames, -1), 60, 700))  # ms
        super().__init__(figure, draw, frames, interval=self.delay)
        draw(frames - 1)

    def save(self, filename: Any, *args: Any, **options: Any) -> None:
        """Write a .gif, with no ffmpeg. Other formats and options go to matplotlib's `save`."""
        if args or options or not os.fspath(filename).lower().endswith(".gif"):
            return super().save(filename, *args, **options)
        pictures = self._pictures()
        delays = [self.delay] * (self.frames - 1) + [2000]  # it rests on the result
        with replacing(filename) as file:
            pictures[0].save(
                file,
                "GIF",
                append_images=pictures[1:],
                save_all=True,
                duration=delays,
                loop=0,
            )

    def _pictures(self) -> list[Image.Image]:
        """Draw the still parts once, and then only what moves."""
        screen, moving = self.figure.canvas, self.draw(self.frames - 1)
        screen.draw()  # settles the layout
        canvas: Any = FigureCanvasAgg(self.figure)
        try:
            for artist in moving:
                artist.set_animated(True)
            canvas.draw()
            still = canvas.copy_from_bbox(self.figure.bbox)
            pictures: list[Image.Image] = []
            for k in reversed(range(self.frames)):  # the last frame has the most colours
                canvas.restore_region(still)
                for artist in self.draw(k):
                    self.figure.draw_artist(artist)
                picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
                # With one palette for all, the file holds only what changes between frames.
                palette = pictures[0] if pictures else picture.quantize()
                pictures.append(picture.quantize(palette=palette, dither=Image.Dither.NONE))
            return pictures[::-1]
        finally:
            self.figure.set_canvas(screen)
            for artist in moving:
                artist.set_animated(False)
            self.draw(self.frames - 1)

    def _repr_html_(self) -> str:
        plt.close(self.figure)  # or the notebook would show a still copy as well
        return self.to_jshtml(default_mode="once")

"""The FFmpeg program, which writes more formats than PyAV does, and is a player to compare with."""

import io
import subprocess

import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe
from PIL import Image


def ffmpeg(*arguments, given=None):
    command = [get_ffmpeg_exe(), "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def encoded(path, frames, options=""):
    """Ten frames a second, of 8-bit grey, RGB or RGBA."""
    frames = np.asarray(frames)
    pixels = {(): "gray", (3,): "rgb24", (4,): "rgba"}[frames.shape[3:]]
    raw = f"-f rawvideo -pix_fmt {pixels} -s {frames.shape[2]}x{frames.shape[1]} -r 10 -i -"
    ffmpeg(*raw.split(), *options.split(), path, given=frames.tobytes())
    return path


def first_shown(path):
    png = ffmpeg(
        "-i", path, "-frames:v", 1, "-pix_fmt", "rgb24", "-c:v", "png", "-f", "image2pipe", "-"
    )
    return np.asarray(Image.open(io.BytesIO(png)).convert("L"))

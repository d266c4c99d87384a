"""Render the artwork into the package, then the contact sheets.

python stimuli/render.py                    all files (about four minutes)
python stimuli/render.py scene-3 target     only the files whose names have these prefixes
"""

import argparse
from pathlib import Path

import soundfile
from artwork import cues, games, laugh, objects, raymarch, sheets

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
PARADIGMS_DIRECTORY = SCRIPT_DIRECTORY.parent / "src" / "tempolearn" / "paradigms"
ASSET_FILES = [
    *(f"context/{stem}.png" for stem in objects.OBJECTS),
    *(f"context/background-{number}.jpg" for number in range(1, len(cues.BACKGROUNDS) + 1)),
    *(f"context/tone-{number}.wav" for number in range(1, len(cues.TONE_FREQUENCIES_HZ) + 1)),
    *(f"mole/scene-{game}.jpg" for game in games.GAMES),
    *(f"mole/target-{game}.png" for game in games.GAMES),
    "mole/laugh.wav",
]
JPEG_OPTIONS = {"quality": 86, "optimize": True, "subsampling": 0}


def render_asset(path: Path, scale: float) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    asset_type, _, name = path.stem.partition("-")
    if asset_type == "laugh":
        soundfile.write(path, laugh.synthesise_laugh(), laugh.SAMPLE_RATE_HZ, "PCM_16")
    elif asset_type == "tone":
        soundfile.write(path, cues.synthesise_tone(int(name)), cues.SAMPLE_RATE_HZ, "PCM_16")
    elif asset_type == "background":
        cues.render_background(int(name), round(1440 * scale)).save(path, **JPEG_OPTIONS)
    elif asset_type == "scene":
        games.render_scene(name, round(1920 * scale)).save(path, **JPEG_OPTIONS)
    elif asset_type == "target":
        games.render_target(name, round(384 * scale)).save(path, optimize=True)
    else:
        raymarch.render_shape(*objects.OBJECTS[path.stem], round(512 * scale)).save(
            path, optimize=True
        )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", default=[""], help="file name prefixes")
    parser.add_argument(
        "--out",
        type=Path,
        help="output directory (default: each paradigm's assets in the package)",
    )
    parser.add_argument(
        "--scale", type=float, default=1, help="factor for each image's width and height"
    )
    options = parser.parse_args(arguments)
    selected_files = [
        file for file in ASSET_FILES if Path(file).name.startswith(tuple(options.names))
    ]
    if not selected_files:
        parser.error(
            f"no file name starts with any of {options.names}. "
            f"Available files: {', '.join(ASSET_FILES)}"
        )
    for file in selected_files:
        paradigm, name = file.split("/")
        asset_path = PARADIGMS_DIRECTORY / paradigm / "assets" / name
        path = options.out / file if options.out else asset_path
        render_asset(path, options.scale)
        print(path, flush=True)
    if options.out is None:
        sheets.create_context_sheet().save(SCRIPT_DIRECTORY / "context-sheet.jpg", **JPEG_OPTIONS)
        sheets.create_mole_sheet().save(SCRIPT_DIRECTORY / "mole-sheet.jpg", **JPEG_OPTIONS)


if __name__ == "__main__":
    main()

"""Where paper files are."""

from pathlib import Path

from bench import yaml_files
from bench.errors import UserError, unknown


def shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("definitions/*.yaml"))}


def summaries() -> dict[str, str]:
    return {
        name: yaml_files.parse(path.read_bytes(), path)["title"] for name, path in shipped().items()
    }


def locate(paper: str | Path) -> Path:
    """A shipped paper's file, or else the user's own."""
    if found := shipped().get(str(paper).lower()):
        return found
    if Path(paper).is_file():
        return Path(paper)
    raise UserError(f"{unknown('paper', str(paper), shipped())} There is no such file either.")

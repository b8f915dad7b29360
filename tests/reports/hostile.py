"""A game whose IDs, tag and output try to be more than text."""

from tests.support.repo import Repo

IDS = [
    "<script>document.title='obeyed'</script>",
    "<img src=x onerror=\"document.title='obeyed'\">",
    "`<b>bold</b>` `` **a** _b_ ~~c~~ | [link](https://example.invalid) www.example.invalid @everyone #1 :tada:",
    "line\n::error::obeyed\r\n# heading\n```",
    "\x1b[2J\x1b]0;obeyed\x07\x00\x9b\u202e\uffff",
    "##[error]obeyed ##vso[task.complete] 100% a,b: ]]> &amp; {{ 7*7 }} [[ATTACHMENT|secret]]",
    "-žluťoučký 木",
]
TAG = "v1<i>&`x`|"
ADAPTER = f"""
import json

IDS = {IDS!r}
def scenario_all(ctx): return IDS
def scenario_loud(ctx): return IDS[:1]
def save(game, ctx): (ctx.dir / "save").write_text(json.dumps(game))
def load(ctx):
    held = json.loads((ctx.dir / "save").read_text())
    return held
def observe(game): return {{"ids": {{f"set{{n}}": [name] * (name in game) for n, name in enumerate(IDS)}}}}
"""
HARM = """\
    if len(held) == 1:
        print("\\n".join(IDS))
        raise ValueError(" ".join(IDS))
    return held * 2
def observe(game): return {"ids": {f"set{n}": [name] * game.count(name) for n, name in enumerate(IDS)}}
"""


def hostile_game(path):
    repo = Repo(path).write({"migrator_adapter.py": ADAPTER.encode()})
    repo.commit(TAG)
    older = repo.read("migrator_adapter.py").split("    return held\n")[0]
    return repo.write({"migrator_adapter.py": (older + HARM).encode()}).path

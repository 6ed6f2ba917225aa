"""How is a request refused? A program gets JSON, and a person a page that says what to do."""

from html import escape

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

# It has its own style, as whoever sees it may not be let in to fetch any.
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title} · wordstorm</title><link rel="icon" href="data:,">
<style>
  :root {{ color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }}
  main {{ max-width: 34rem; margin: 15vh auto; padding: 0 1rem; overflow-wrap: anywhere }}
  input, button {{ font: inherit; padding: .4rem .6rem; margin: .3rem .3rem 0 0 }}
</style>
<main><h1>{title}</h1>{body}</main></html>
"""
TOKEN_FORM = """<form method="post">
<label>Token <input name="token" type="password" required autofocus></label><button>Open</button>
</form>"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


def is_read_by_a_person(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def page(status: int, title: str, *markup: str) -> Response:
    text = _PAGE.format(title=escape(title), body="".join(markup))
    return HTMLResponse(text, status, {"Content-Security-Policy": _POLICY})


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def unknown_address(request: Request) -> Response:
    path = request.scope["path"]
    if not is_read_by_a_person(request):
        return refusal(404, f"there is nothing at {path}; /openapi.json lists the paths")
    home = "../" * (request.scope["raw_path"].count(b"/") - 1) or "./"
    link = f'<p><a href="{home}">Go to the overview</a></p>'
    return page(404, "No such page", paragraph(f"wordstorm has nothing at {path}."), link)

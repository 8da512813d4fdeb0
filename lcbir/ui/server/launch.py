"""Starting the server."""

from streamlit.web.cli import main

from lcbir._util.paths import bundled


def launch(host: str, port: int | None, browser: bool) -> None:
    # Flags outrank any Streamlit settings of the user's; the rest is in .streamlit/ beside app.py.
    flags = [f"--server.address={host}", "--browser.gatherUsageStats=false"]
    flags += [f"--server.port={port}"] if port else []
    flags += [] if browser else ["--server.headless=true"]
    main(["run", str(bundled("app.py")), *flags], prog_name="streamlit")

name: Book

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  NO_MKDOCS_2_WARNING: "1"
  NNLAB_EVERY_CASE: "1"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v10.3.0 # it publishes no tag for a major version
        with:
          python-version: ${{ matrix.python }}
      - run: uv run pytest

  build:
    runs-on: ubuntu-latest
    env:
      # A repository variable. The site works without it, under any sub-path.
      NNLAB_SITE_URL: ${{ vars.NNLAB_SITE_URL }}
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v10.3.0 # it publishes no tag for a major version
        with:
          python-version: "3.14"
      - run: uv sync --group ci --all-extras
      - run: uv run ruff check && uv run mypy
      - name: Install Chromium and a Chinese font, for the PDFs
        run: |
          uv run playwright install --with-deps chromium
          sudo apt-get install -y fonts-noto-cjk
      - run: uv run python -m nnlab.book.live.runtime
      - run: uv run mkdocs build --strict
      - run: uv run python -m nnlab.book.editions --site site
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  deploy:
    if: github.event_name == 'push'
    needs: [test, build]
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - run: pip install ".[lint,plot]"
      - run: ruff check . && ruff format --check .
      - run: mypy skpose

  test:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.os || 'ubuntu-latest' }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: Python 3.14, python: "3.14" }
          - { name: macOS, os: macos-latest }
          - { name: Windows, os: windows-latest }
          - { name: OpenCV contrib 5.1, opencv: "opencv-contrib-python-headless==5.1.*" }
          - { name: plain OpenCV 5, opencv: "opencv-python-headless==5.*" }
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python || '3.15' }}
      - run: pip install -e ".[test,dask]"
      # The OpenCV wheels share the name cv2, so the old one has to go first.
      - if: matrix.opencv
        run: pip uninstall -y opencv-python-headless && pip install "${{ matrix.opencv }}"
      - run: pytest --cov
      - run: skpose doc/images/quickstart.png

  real-data:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    env:
      SKPOSE_DATA: ${{ github.workspace }}/.data
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - uses: actions/cache@v5
        with:
          path: .data/pointing04
          key: pointing04
      - run: pip install -e ".[test,dask]"
      - run: python -c "import skpose.datasets; skpose.datasets.fetch_pointing04()"
      - run: >-
          curl -fL --create-dirs --output-dir .data/models -O
          https://github.com/opencv/opencv_zoo/raw/main/models/face_detection_yunet/face_detection_yunet_2023mar.onnx
      - run: pytest --no-skips -m "not qmul and not faults and not toolbox"

  training:
    runs-on: ubuntu-latest
    env:
      ORT_DISABLE_TELEMETRY: "1"
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.14" # onnxruntime has no build for 3.15
      - run: sudo apt-get update && sudo apt-get install -y libegl1 libegl-mesa0 libgl1-mesa-dri libgl1
      - run: pip install -e ".[test,train]"
      - run: pytest --no-skips tests/training

  docs:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - run: pip install ".[doc]"
      - run: sphinx-build -W doc doc/_build

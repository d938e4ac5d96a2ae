"""The peers' side of benchmark_peers.py, which runs each job as a process of its own.

A job imports only what it needs, since its start-up is timed and its Python may have nothing else.
"""

import sys
import time
from itertools import count
from pathlib import Path

RATE_HZ, BATCH = 5, 20


def vgg16(video: str) -> None:
    """Prints the seconds taken per second of video after the first batch, which also pays for tracing the network."""
    import cv2
    import keras
    import numpy as np

    network = keras.applications.VGG16(weights=None, include_top=False, pooling="avg", input_shape=(224, 224, 3))
    model = keras.Sequential([network, keras.layers.Dense(4, activation="sigmoid")])
    capture, batch, finished = cv2.VideoCapture(video), list[object](), []

    def predict() -> None:
        model.predict_on_batch(keras.applications.vgg16.preprocess_input(np.array(batch, np.float32)))
        batch.clear()

    step = round(capture.get(cv2.CAP_PROP_FPS) / RATE_HZ)
    for number in count():
        if not capture.grab():
            break
        if number % step == 0:
            batch.append(cv2.cvtColor(cv2.resize(capture.retrieve()[1], (224, 224)), cv2.COLOR_BGR2RGB))
        if len(batch) == BATCH:
            predict()
            finished.append(time.perf_counter())
    if batch:
        predict()
    print(np.diff(finished).mean() * RATE_HZ / BATCH)


def train(folder: str, model: str) -> None:
    """With the windows of pyAudioAnalysis's own command line. Its search for C takes minutes and is left out."""
    from pyAudioAnalysis import audioTrainTest

    audioTrainTest.evaluate_classifier = lambda *arguments, **options: 1.0
    classes = sorted(map(str, Path(folder).iterdir()))
    short = audioTrainTest.shortTermWindow, audioTrainTest.shortTermStep
    audioTrainTest.extract_features_and_train(classes, 1, 1, *short, "svm", model)


def segment(sound: str, model: str) -> None:
    from pyAudioAnalysis.audioSegmentation import mid_term_file_classification

    if not len(mid_term_file_classification(sound, model, "svm")[0]):
        sys.exit(f"{sound} was not classified")


def classify(folder: str, model: str) -> None:
    from pyAudioAnalysis.audioTrainTest import file_classification

    for path in sorted(Path(folder).rglob("*.wav")):
        number, _, names = file_classification(str(path), model, "svm")
        print(path, names[int(number)])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])

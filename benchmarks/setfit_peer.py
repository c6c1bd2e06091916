"""SetFit on a few tagged texts: setfit_peer TRIAL.json OUT.json. Runs in its own environment."""

import json
import sys
import tempfile
import time
from pathlib import Path

import torch
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

from benchmarks.timing import BATCH

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"  # the weights of topicset's ONNX teacher

if __name__ == "__main__":
    trial = json.loads(Path(sys.argv[1]).read_text())
    torch.set_num_threads(1)
    model = SetFitModel.from_pretrained(ENCODER)
    tagged = Dataset.from_dict({"text": trial["texts"], "label": trial["labels"]})

    start = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        settings = TrainingArguments(folder, batch_size=16, num_iterations=20, save_strategy="no", report_to="none")
        Trainer(model=model, args=settings, train_dataset=tagged).train()
    seconds = time.process_time() - start

    start = time.process_time()
    test = trial["test"]
    labels = [int(label) for at in range(0, len(test), BATCH) for label in model.predict(test[at : at + BATCH])]
    per_second = len(test) / (time.process_time() - start)
    Path(sys.argv[2]).write_text(json.dumps({"labels": labels, "seconds": seconds, "per_second": per_second}))

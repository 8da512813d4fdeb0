"""Compute the vectors that are shipped, after a change to the nouns or to the text encoder."""

from segmentation.models import Inference
from segmentation.models.vocabulary._vectors import VECTORS_FILE, Vocabulary

if __name__ == "__main__":
    encoder = Inference("cpu").load_text_encoder()
    Vocabulary.compute(lambda text: encoder.embed(text).vector).save(VECTORS_FILE)

"""One trainer for every reply model: data in, a resumable run, a bundle out."""

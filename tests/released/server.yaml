max-num-seqs: 64
max-model-len: 8192
port: 8000

"""The parts of kernels that are written in LLVM's vector instructions, where a plain loop would be slow."""

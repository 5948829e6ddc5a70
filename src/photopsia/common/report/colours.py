"""The colours of figures and of the explorer."""

# Okabe and Ito's colours, which stay distinct with colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000")

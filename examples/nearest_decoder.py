"""A decoder that averages the training pictures whose absorptions are most like the new ones."""

from scipy.spatial import KDTree

import photopsia


class Nearest:
    def fit(self, counts, targets):
        self.tree, self.targets = KDTree(counts), targets

    def predict(self, counts):
        return self.targets[self.tree.query(counts, k=5)[1]].mean(axis=1)  # Levels, 0 to 255.


result = photopsia.study(decoders=[Nearest(), "bayes"], sweeps=[{}], size_deg=0.5, test=200)
print(result)
result.save("nearest-decoder", force=True)

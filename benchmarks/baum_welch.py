"""15 restarts of Baum-Welch on seven years of 0.02-day windows, beside hmmlearn's "scaling" mode."""

import time

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from telluria.models.geoelectric.markov import baum_welch
from telluria.models.geoelectric.training import PAPER_ITERATIONS, RESTARTS, uniform_starts


def simulated_symbols(count, alphabet, stay, random):
    state = np.cumsum(random.random(count) < 1 / stay) % 2
    drawn = [random.choice(alphabet, count, p=random.dirichlet(np.full(alphabet, 3))) for _ in range(2)]
    return np.choose(state, drawn)


def library_model(chains, which, **options):
    """One of `chains` as hmmlearn's model."""
    model = CategoricalHMM(
        2, n_features=chains.emissions.shape[1], init_params="", implementation="scaling", **options
    )
    start, (rise, fall) = chains.start[which], chains.leave[:, which]
    model.startprob_ = np.array([1 - start, start])
    model.transmat_ = np.array([[1 - rise, rise], [fall, 1 - fall]])
    model.emissionprob_ = chains.emissions[:, :, which].copy()
    return model


if __name__ == "__main__":
    random = np.random.default_rng(0)
    symbols, starts = simulated_symbols(127_850, 30, 3000, random), uniform_starts(30, random)
    baum_welch(symbols[:100], starts, 1, 0)
    began = time.process_time()
    ours = baum_welch(symbols, starts, PAPER_ITERATIONS, 0).log_likelihood.max()
    between = time.process_time()
    models = [library_model(starts, i, n_iter=PAPER_ITERATIONS, tol=-np.inf) for i in range(RESTARTS)]
    theirs = max(model.fit(symbols[:, None]).monitor_.history[-1] for model in models)
    ours_s, theirs_s = between - began, time.process_time() - between
    print(f"{RESTARTS} restarts x {PAPER_ITERATIONS} iterations, {len(symbols):,} windows, same starts; CPU")
    print(f"hmmlearn  {theirs_s:6.2f} s   best log-likelihood {theirs:.3f}")
    print(f"Telluria  {ours_s:6.2f} s   best log-likelihood {ours:.3f}")
    print(f"{theirs_s / ours_s:.0f} times as fast (target: 15)")

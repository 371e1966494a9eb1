package psdd

import (
	"math"
	"slices"
)

const (
	maxIterations = 30
	// converged is the gain in log-likelihood, for each value of each row, below which expectation-maximisation stops.
	converged = 1e-4
)

// Fit sets the parameters to those under which the rows are likeliest, after adding smoothing to the count of every
// possible case. Gaps are taken to be missing at random, and are handled by expectation-maximisation from the present
// parameters. It returns the indexes of the rows that are impossible, which it leaves out.
func (p *PSDD) Fit(rows []Row, smoothing float64) (violating []int) {
	iterations := 1
	if hasGaps(rows) {
		iterations = maxIterations
	}
	before := impossible
	for range iterations {
		var counts []float64
		var likelihood float64
		counts, likelihood, violating = p.count(rows)
		p.normalise(counts, smoothing)
		if likelihood-before < converged*float64(len(rows)*p.Vars()) {
			break
		}
		before = likelihood
	}
	return violating
}

func hasGaps(rows []Row) bool {
	return slices.ContainsFunc(rows, func(row Row) bool { return slices.Contains(row, Masked) })
}

// count returns how many rows are expected to follow each element.
func (p *PSDD) count(rows []Row) (counts []float64, logLikelihood float64, violating []int) {
	e, counts := p.NewEvaluator(), make([]float64, len(p.elements))
	swept := slices.Repeat([]float64{impossible}, len(rows))
	if e.densePassPays(rows) {
		s := p.newDensePass()
		for from := 0; from+lanes <= len(rows); from += lanes {
			*(*[lanes]float64)(swept[from:]) = s.add((*[lanes]Row)(rows[from:]))
		}
		s.addTo(counts)
	}
	for i, logProbability := range swept {
		if logProbability == impossible {
			logProbability = e.LogProbability(rows[i])
			if logProbability == impossible {
				violating = append(violating, i)
				continue
			}
			e.downward(counts)
		}
		logLikelihood += logProbability
	}
	return counts, logLikelihood, violating
}

func (p *PSDD) normalise(counts []float64, smoothing float64) {
	for _, n := range p.nodes {
		total := 0.0
		for _, count := range counts[n.from:n.to] {
			total += count + smoothing
		}
		for i := n.from; i < n.to && total > 0; i++ {
			p.elements[i].logWeight = math.Log((counts[i] + smoothing) / total)
		}
	}
}

// prior is the smoothing of a learned model: Jeffreys' prior.
const prior = 0.5

var lgammaOfPrior = lgamma(prior)

func lgamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// evidence returns the logarithm of the probability of some choices, given by their counts, averaged over the prior.
// Unlike a likelihood, it falls when parameters are added that the data does not need.
func evidence(counts []float64) float64 {
	var sum, total float64
	for _, count := range counts {
		if count > 0 {
			sum, total = sum+lgamma(count+prior)-lgammaOfPrior, total+count
		}
	}
	if total == 0 {
		return 0
	}
	priors := prior * float64(len(counts))
	return sum + lgamma(priors) - lgamma(total+priors)
}

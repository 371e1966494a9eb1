package schemas

// LossSummary describes the records of a loss check, whose state stands among the rules. Its means are nil until a
// record is scored.
type LossSummary struct {
	Name            string         `json:"name"`
	Scored          int64          `json:"scored"`
	Unknown         int64          `json:"unknown"`
	MeanLoss        *float64       `json:"mean_loss"`
	MeanProbability *float64       `json:"mean_probability"`
	Worst           []ScoredRecord `json:"worst"`
}

// ScoredRecord is a record whose outputs are less likely than the target to satisfy the constraint.
type ScoredRecord struct {
	Sample
	Loss        float64 `json:"loss"`
	Probability float64 `json:"probability"`
	Best        string  `json:"best"` // the most probable valid output: a 0 or 1 for each probability
}

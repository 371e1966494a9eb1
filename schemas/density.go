package schemas

// ModelBasis marks what a density model estimates. Such a figure has no confidence, and no verdict rests on it.
const ModelBasis = "model_estimate"

// Estimates is what a density model says.
type Estimates struct {
	Name    string `json:"name"`
	Basis   string `json:"basis"`
	Summary string `json:"summary"`
	// The model is learned from Sampled records, drawn when Records had been read.
	Records int64 `json:"records"`
	Sampled int64 `json:"sampled"`
	// Scored records were read under some model, which found Improbable of them so.
	Scored     int64 `json:"scored"`
	Improbable int64 `json:"improbable"`

	LogLikelihood *float64          `json:"log_likelihood"` // the mean over the sample; nil without a model
	Unobserved    []string          `json:"unobserved"`     // the fields that no sampled record shows
	Queries       []Answer          `json:"queries"`
	LeastProbable []EstimatedRecord `json:"least_probable"`
	Filled        []EstimatedRecord `json:"filled"` // examples
}

// Answer is the probability of a query. It is nil without a model, and when the query's condition is impossible.
type Answer struct {
	Query       string   `json:"query"`
	Probability *float64 `json:"probability"`
}

// EstimatedRecord is what a density model says of one record.
type EstimatedRecord struct {
	Sample
	Basis       string  `json:"basis"`
	Probability float64 `json:"probability"` // of what the record shows; 0 if that contradicts the knowledge
	// Filled has the jointly most probable values of the masked fields, and FillProbability theirs given the rest.
	Filled          map[string]string `json:"filled"`
	FillProbability *float64          `json:"fill_probability"`
}

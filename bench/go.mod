module pacstream/bench

go 1.26.0

require pacstream v0.0.0

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/go-air/gini v1.0.4
	github.com/hashicorp/golang-lru/v2 v2.0.7 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

replace pacstream => ../

package search

import (
	"testing"

	"pacstream/engine/proof"
	"pacstream/engine/proof/check"
	"pacstream/engine/proof/prooftest"
)

func space(s int64) proof.System  { return proof.System{Kind: proof.Treelike, Space: s} }
func width(w int64) proof.System  { return proof.System{Kind: proof.Resolution, Width: w} }
func degree(d int64) proof.System { return proof.System{Kind: proof.Polynomial, Degree: d} }
func pcr(d int64) proof.System    { return proof.System{Kind: proof.PCR, Degree: d} }
func parity(d int64) proof.System { return proof.System{Kind: proof.Polynomial, Degree: d, Modulus: 2} }

func kdnf(k, w int64) proof.System { return proof.System{Kind: proof.KDNF, Terms: k, Width: w} }

func planes(w, norm int64) proof.System {
	return proof.System{Kind: proof.CuttingPlanes, Width: w, Norm: norm}
}

// A verified is a Prover whose every refutation goes through the checker.
type verified struct {
	*Prover
	t       testing.TB
	formula proof.Formula
	system  proof.System
}

func newVerified(t testing.TB, f proof.Formula, system proof.System) verified {
	t.Helper()
	p, err := New(f, system, proof.Budget{})
	if err != nil {
		t.Fatal(err)
	}
	return verified{p, t, f, system}
}

func (v verified) refutes(given proof.Assignment) bool {
	v.t.Helper()
	outcome := v.Refute(given)
	if outcome == proof.OverBudget {
		v.t.Fatalf("%v: over budget on %v given %v", v.system, v.formula, given)
	}
	if outcome == proof.Refuted {
		if err := check.Refutation(v.formula, given, v.system, v.Proof()); err != nil {
			v.t.Fatalf("%v: %v\nformula %v given %v\nproof %+v", v.system, err, v.formula, given, v.Proof())
		}
	}
	return outcome == proof.Refuted
}

func expect(t *testing.T, f proof.Formula, system proof.System, want bool) {
	t.Helper()
	if got := newVerified(t, f, system).refutes(nil); got != want {
		t.Errorf("%v: refuted is %v for %v", system, got, f)
	}
}

func expectLeast(t *testing.T, f proof.Formula, system func(int64) proof.System, least int64) {
	t.Helper()
	for bound := int64(1); bound <= least+1; bound++ {
		expect(t, f, system(bound), bound >= least)
	}
}

func TestLeastSpaceOfCubes(t *testing.T) {
	for n, least := range map[int]int64{2: 3, 3: 4, 4: 5} {
		expectLeast(t, prooftest.Cube(n), space, least)
	}
}

func TestLeastWidthOfCubes(t *testing.T) {
	for n, least := range map[int]int64{2: 1, 3: 2, 4: 3} {
		expectLeast(t, prooftest.Cube(n), width, least)
	}
}

func TestLeastSpaceOfPigeonholes(t *testing.T) {
	expectLeast(t, prooftest.Pigeonhole(2), space, 3)
	expectLeast(t, prooftest.Pigeonhole(3), space, 4)
}

func TestLeastWidthOfPigeonholes(t *testing.T) {
	expectLeast(t, prooftest.Pigeonhole(2), width, 2)
	expectLeast(t, prooftest.Pigeonhole(3), width, 3)
}

func TestConjunctionsSaveWidthOnTheGadget(t *testing.T) {
	expect(t, prooftest.Gadget(), kdnf(2, 2), true)
	expect(t, prooftest.Gadget(), kdnf(1, 3), true)
	expect(t, prooftest.Gadget(), kdnf(1, 2), false)
}

func TestCuttingPlanesOnCube2(t *testing.T) {
	expect(t, prooftest.Cube(2), planes(1, 3), true)
	expect(t, prooftest.Cube(2), planes(1, 2), false)
}

func TestCuttingPlanesNeedsDivisionOnCube2(t *testing.T) {
	p := newVerified(t, prooftest.Cube(2), planes(2, 6))
	with := p.refutes(nil)
	p.searcher.(*cuttingPlanes).noDivision = true
	if without := p.refutes(nil); !with || without {
		t.Errorf("refuted is %v with division and %v without", with, without)
	}
}

func TestCuttingPlanesOnCube3(t *testing.T) {
	expect(t, prooftest.Cube(3), planes(2, 5), true)
	expect(t, prooftest.Cube(3), planes(2, 4), false)
	expect(t, prooftest.Cube(3), planes(1, 7), false)
}

var triangle = proof.Formula{
	proof.Equation{Terms: prooftest.Sum(1, 1, 2), Value: 1},
	proof.Equation{Terms: prooftest.Sum(1, 2, 3), Value: 1},
	proof.Equation{Terms: prooftest.Sum(1, 1, 3), Value: 1},
}

func TestLeastDegreeOfTheTriangle(t *testing.T) {
	expectLeast(t, triangle, degree, 2)
	expectLeast(t, triangle, pcr, 2)
}

func TestLeastDegreeOfTheTriangleModulo2(t *testing.T) {
	expectLeast(t, triangle, parity, 1)
}

func TestLeastDegreeOfAnOddEvenSum(t *testing.T) {
	f := proof.Formula{proof.Equation{Terms: prooftest.Sum(2, 1, 2, 3), Value: 3}}
	expectLeast(t, f, degree, 3)
	expectLeast(t, f, pcr, 3)
}

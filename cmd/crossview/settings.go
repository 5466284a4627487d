package main

import (
	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/model/dcan"
	"github.com/crossview-ml/crossview/model/sme"
)

// settingFlags lists the flags that override a preset. A flag may have several rows,
// for methods that keep it in different fields; the first row has its help.
func settingFlags() []setting {
	var (
		all       = crossview.Methods()
		anySME    = methods{crossview.CRFSME, crossview.RFSME, crossview.SME}
		random    = methods{crossview.CRFSME, crossview.RFSME}
		crf       = methods{crossview.CRFSME}
		deep      = methods{crossview.DCAN}
		neural    = methods{crossview.CRFSME, crossview.RFSME, crossview.SME, crossview.DCAN}
		joined    = methods{crossview.CRFSME, crossview.RFSME, crossview.DCAN}
		projected = methods{crossview.LDA, crossview.MvDA, crossview.CCA, crossview.PLS, crossview.BestLinear}
		ridged    = methods{crossview.LDA, crossview.MvDA, crossview.CCA, crossview.WCCN, crossview.BestLinear}
	)
	return []setting{
		whole("pca", all, "most principal components to keep; 0 is no PCA", func(s *settings) *int { return &s.PCA }),
		number("whitening", all, "divide each component by this power of its deviation: 0, 0.5 or 1", func(s *settings) *float64 { return &s.Whitening }),
		toggle("center-views", all, "subtract each view's own mean", func(s *settings) *bool { return &s.CenterViews }),
		toggle("standardize", all, "first give each feature unit variance", func(s *settings) *bool { return &s.Standardize }),
		toggle("root", all, "before all else take square roots, as suits counts and histograms", func(s *settings) *bool { return &s.Root }),
		number("lift", all, "add a constant output, which moves the score from cosine towards Euclidean", func(s *settings) *float64 { return &s.Lift }),
		number("cohort", all, "mark down rows that score well with many training rows; 1 is usual, 0 is off", func(s *settings) *float64 { return &s.Cohort }),

		word("feed", neural, "what the network takes", func(s *settings) *crossview.Feed { return &s.Feed }, crossview.FeedPrepared, crossview.FeedWhitened, crossview.FeedLinear),
		word("head", neural, "linear map after the network", func(s *settings) *crossview.Method { return &s.Head.Method }, "none", crossview.PCA, crossview.WCCN, crossview.LDA),
		number("head-ridge", neural, "regularisation of a wccn or lda head", func(s *settings) *float64 { return &s.Head.Ridge }),
		whole("head-dimensions", neural, "most outputs of the head", func(s *settings) *int { return &s.Head.Outputs }),
		number("sharpen", neural, "score rows by the training classes that they resemble, this sharply; 0 is off", func(s *settings) *float64 { return &s.Sharpen }),
		number("join", joined, "share of a score that comes from a linear method, below 1", func(s *settings) *float64 { return &s.Join }),

		whole("iterations", anySME, "most L-BFGS iterations, for dcan in each layer", func(s *settings) *int { return &s.SME.Iterations }),
		number("tolerance", anySME, "stop when the loss falls by less than this share; 0 is off", func(s *settings) *float64 { return &s.SME.Tolerance }),
		wholeOr("warmup", anySME, "epochs of mini-batches before L-BFGS", "auto", sme.AutoWarmup, func(s *settings) *int { return &s.SME.Warmup }),
		number("rate", anySME, "highest learning rate of the warm-up", func(s *settings) *float64 { return &s.SME.Rate }),
		number("noise", anySME, "size of the noise on the input, for all but dcan only in the warm-up", func(s *settings) *float64 { return &s.SME.Noise }),
		whole("encoders", random, "number of encoders", func(s *settings) *int { return &s.SME.Encoders }),
		whole("hidden", anySME, "hidden units of each encoder", func(s *settings) *int { return &s.SME.Hidden }),
		whole("outputs", random, "values in each random face", func(s *settings) *int { return &s.SME.Outputs }),
		word("first-layer", anySME, "Model-1, Model-2 or its residual form", func(s *settings) *sme.FirstLayer { return &s.SME.FirstLayer }, sme.Shared, sme.PerView, sme.Residual),
		either("embedding", anySME, "hidden values after or before the sigmoid", "sigmoid", "linear", func(s *settings) *bool { return &s.SME.LinearEmbedding }),
		number("lambda1", anySME, "weight of the first layer's L1 norm", func(s *settings) *float64 { return &s.SME.Lambda1 }),
		number("lambda2", anySME, "weight of the second layer's L1 norm", func(s *settings) *float64 { return &s.SME.Lambda2 }),
		number("decay", anySME, "weight of the squared weights", func(s *settings) *float64 { return &s.SME.Decay }),
		number("tie", anySME, "weight that holds the views' maps together", func(s *settings) *float64 { return &s.SME.Tie }),
		number("omega1", crf, "weight of the Fisher term", func(s *settings) *float64 { return &s.SME.Omega1 }),
		number("omega2", crf, "weight of the consistency term", func(s *settings) *float64 { return &s.SME.Omega2 }),
		toggle("all-pairs", crf, "take the consistency term over all pairs of rows", func(s *settings) *bool { return &s.SME.AllPairs }),
		toggle("float32", anySME, "keep every product in float32", func(s *settings) *bool { return &s.SME.Float32 }),

		wholes("layers", deep, "width of each layer", func(s *settings) *[]int { return &s.DCAN.Layers }),
		word("margin", deep, "term that couples the views", func(s *settings) *dcan.Margin { return &s.DCAN.Margin }, dcan.NeighbourMargin, dcan.CosineMargin),
		number("lambda", deep, "weight of the reconstruction", func(s *settings) *float64 { return &s.DCAN.Lambda }),
		number("gamma", deep, "weight of the squared weights", func(s *settings) *float64 { return &s.DCAN.Gamma }),
		number("gain", deep, "factor inside tanh", func(s *settings) *float64 { return &s.DCAN.Gain }),
		number("rms", deep, "size to which each layer's input is scaled", func(s *settings) *float64 { return &s.DCAN.RMS }),
		word("corruption", deep, "kind of noise", func(s *settings) *dcan.Corruption { return &s.DCAN.Corruption }, dcan.Gaussian, dcan.Masking),
		whole("neighbours", deep, "k, the nearest rows of other classes, in the neighbours margin", func(s *settings) *int { return &s.DCAN.Neighbours }),
		number("cap", deep, "bound on a squared distance in the neighbours margin; 0 is none", func(s *settings) *float64 { return &s.DCAN.Cap }),
		number("temperature", deep, "softness of the cosine margin; 0 follows the classes", func(s *settings) *float64 { return &s.DCAN.Temperature }),
		number("anchor", deep, "pull of the first layer towards its start, with the cosine margin", func(s *settings) *float64 { return &s.DCAN.Anchor }),
		number("deep-anchor", deep, "the same for later layers", func(s *settings) *float64 { return &s.DCAN.DeepAnchor }),
		whole("joint-iterations", deep, "most L-BFGS iterations on all layers together", func(s *settings) *int { return &s.DCAN.JointIterations }),
		whole("iterations", deep, "", func(s *settings) *int { return &s.DCAN.Iterations }),
		number("tolerance", deep, "", func(s *settings) *float64 { return &s.DCAN.Tolerance }),
		number("noise", deep, "", func(s *settings) *float64 { return &s.DCAN.Noise }),
		number("tie", deep, "", func(s *settings) *float64 { return &s.DCAN.Tie }),
		toggle("float32", deep, "", func(s *settings) *bool { return &s.DCAN.Float32 }),

		number("ridge", ridged, "regularisation of the projection", func(s *settings) *float64 { return &s.Projection.Ridge }),
		number("tie", methods{crossview.MvDA}, "", func(s *settings) *float64 { return &s.Projection.Tie }),
		whole("dimensions", projected, "most outputs of the projection", func(s *settings) *int { return &s.Projection.Outputs }),
		number("emphasis", projected, "weigh each output by this power of its strength", func(s *settings) *float64 { return &s.Projection.Emphasis }),
		toggle("by-class", methods{crossview.CCA, crossview.PLS}, "pair all rows of a class; =false pairs the rows in order", func(s *settings) *bool { return &s.Projection.ByClass }),
	}
}

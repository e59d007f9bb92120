"""The works that methods cite: each as it stands in a sentence, and in a list of references."""

WORKS = {
    "ALMEIDA_NETO": (
        "Almeida-Neto et al. 2008",
        "Almeida-Neto, M., Guimarães, P., Guimarães, P. R., Loyola, R. D. and Ulrich, W. (2008). A "
        "consistent metric for nestedness analysis in ecological systems: reconciling concept and "
        "measurement. Oikos 117, 1227\u20131239.",
    ),
    "BARBER": (
        "Barber 2007",
        "Barber, M. J. (2007). Modularity and community detection in bipartite networks. Physical "
        "Review E 76, 066102.",
    ),
    "BENJAMINI": (
        "Benjamini and Hochberg 1995",
        "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: a practical "
        "and powerful approach to multiple testing. Journal of the Royal Statistical Society B 57, "
        "289\u2013300.",
    ),
    "BLUETHGEN": (
        "Blüthgen et al. 2006",
        "Blüthgen, N., Menzel, F. and Blüthgen, N. (2006). Measuring specialization in species "
        "interaction networks. BMC Ecology 6, 9.",
    ),
    "CAIRNS": (
        "Cairns and Schwager 1987",
        "Cairns, S. J. and Schwager, S. J. (1987). A comparison of association indices. Animal "
        "Behaviour 35, 1454\u20131469.",
    ),
    "CHAO": (
        "Chao 1987",
        "Chao, A. (1987). Estimating the population size for capture-recapture data with unequal "
        "catchability. Biometrics 43, 783\u2013791.",
    ),
    "CHAO_JOST": (
        "Chao and Jost 2012",
        "Chao, A. and Jost, L. (2012). Coverage-based rarefaction and extrapolation: standardizing "
        "samples by completeness rather than size. Ecology 93, 2533\u20132547.",
    ),
    "CLAUSET": (
        "Clauset et al. 2009",
        "Clauset, A., Shalizi, C. R. and Newman, M. E. J. (2009). Power-law distributions in "
        "empirical data. SIAM Review 51, 661\u2013703.",
    ),
    "EFRON_STEIN": (
        "Efron and Stein 1981",
        "Efron, B. and Stein, C. (1981). The jackknife estimate of variance. Annals of Statistics "
        "9, 586\u2013596.",
    ),
    "FREEDMAN": (
        "Freedman and Lane 1983",
        "Freedman, D. and Lane, D. (1983). A nonstochastic interpretation of reported significance "
        "levels. Journal of Business and Economic Statistics 1, 292\u2013298.",
    ),
    "FRUEND": (
        "Fründ 2021",
        "Fründ, J. (2021). Dissimilarity of species interaction networks: how to partition "
        "rewiring and species turnover components. Ecosphere 12, e03653.",
    ),
    "HOLM": (
        "Holm 1979",
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
        "Journal of Statistics 6, 65\u201370.",
    ),
    "HURLBERT": (
        "Hurlbert 1971",
        "Hurlbert, S. H. (1971). The nonconcept of species diversity: a critique and alternative "
        "parameters. Ecology 52, 577\u2013586.",
    ),
    "KARRER": (
        "Karrer and Newman 2011",
        "Karrer, B. and Newman, M. E. J. (2011). Stochastic blockmodels and community structure in "
        "networks. Physical Review E 83, 016107.",
    ),
    "LE_MINH": (
        "Le Minh 2021",
        "Le Minh, T. (2021). U-statistics on bipartite exchangeable networks. arXiv:2103.12597.",
    ),
    "LEICHT": (
        "Leicht and Newman 2008",
        "Leicht, E. A. and Newman, M. E. J. (2008). Community structure in directed networks. "
        "Physical Review Letters 100, 118703.",
    ),
    "MUNDLAK": (
        "Mundlak 1978",
        "Mundlak, Y. (1978). On the pooling of time series and cross section data. Econometrica "
        "46, 69\u201385.",
    ),
    "NEWMAN_MIXING": (
        "Newman 2003",
        "Newman, M. E. J. (2003). Mixing patterns in networks. Physical Review E 67, 026126.",
    ),
    "NEWMAN_GIRVAN": (
        "Newman and Girvan 2004",
        "Newman, M. E. J. and Girvan, M. (2004). Finding and evaluating community structure in "
        "networks. Physical Review E 69, 026113.",
    ),
    "OLESEN": (
        "Olesen et al. 2007",
        "Olesen, J. M., Bascompte, J., Dupont, Y. L. and Jordano, P. (2007). The modularity of "
        "pollination networks. Proceedings of the National Academy of Sciences 104, "
        "19891\u201319896.",
    ),
    "POISOT": (
        "Poisot et al. 2012",
        "Poisot, T., Canard, E., Mouillot, D., Mouquet, N. and Gravel, D. (2012). The "
        "dissimilarity of species interaction networks. Ecology Letters 15, 1353\u20131361.",
    ),
    "RUBINOV": (
        "Rubinov and Sporns 2011",
        "Rubinov, M. and Sporns, O. (2011). Weight-conserving characterization of complex "
        "functional brain networks. NeuroImage 56, 2068\u20132079.",
    ),
    "SHAO": (
        "Shao and Wu 1989",
        "Shao, J. and Wu, C. F. J. (1989). A general theory for jackknife variance estimation. "
        "Annals of Statistics 17, 1176\u20131197.",
    ),
    "SIMMONS": (
        "Simmons et al. 2019",
        "Simmons, B. I., Sweering, M. J. M., Schillinger, M., Dicks, L. V., Sutherland, W. J. and "
        "Di Clemente, R. (2019). bmotif: a package for motif analyses of bipartite networks. "
        "Methods in Ecology and Evolution 10, 695\u2013701.",
    ),
    "TRAAG": (
        "Traag et al. 2019",
        "Traag, V. A., Waltman, L. and van Eck, N. J. (2019). From Louvain to Leiden: guaranteeing "
        "well-connected communities. Scientific Reports 9, 5233.",
    ),
    "WINKLER": (
        "Winkler et al. 2014",
        "Winkler, A. M., Ridgway, G. R., Webster, M. A., Smith, S. M. and Nichols, T. E. (2014). "
        "Permutation inference for the general linear model. NeuroImage 92, 381\u2013397.",
    ),
    "WU": (
        "Wu et al. 2020",
        "Wu, W., Olhede, S. and Wolfe, P. (2020). Tractably modelling dependence in networks "
        "beyond exchangeability. Preprint.",
    ),
    "ZALESKY": (
        "Zalesky et al. 2010",
        "Zalesky, A., Fornito, A. and Bullmore, E. T. (2010). Network-based statistic: identifying "
        "differences in brain networks. NeuroImage 53, 1197\u20131207.",
    ),
    "ZOU": (
        "Zou and Donner 2008",
        "Zou, G. Y. and Donner, A. (2008). Construction of confidence limits about effect "
        "measures: a general approach. Statistics in Medicine 27, 1693\u20131702.",
    ),
}

"""The weights of a linear model, which MML, the SVM, BoosTexter and the blend share."""

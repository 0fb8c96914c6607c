"""The account model of the TERF paper's section 4: signal classifier, regression, evaluation and evidence."""

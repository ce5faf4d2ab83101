"""Problems with free parameters: the cases that their signs make, and the form that results are given in."""

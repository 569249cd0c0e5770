# `govlab ask --tenant NAME` appends that tenant's filters to the question.
# A tenant's `uf` settles a name that several states share.
version: 1

tenants:
  santa-catarina:
    default_filters:
      uf: SC
  para:
    default_filters:
      uf: PA
  paraiba:
    default_filters:
      uf: PB

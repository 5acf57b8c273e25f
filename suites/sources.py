"""Every downloaded file, pinned to a commit of a GitHub repository and to its SHA-256."""

from absa_bench.spec import Source

CDT = "Guangzidetiaoyue/CDT_ABSA/79b2cc02ad22a3a4d911fb9a699b7a8833ec5de5"
SCAPT = "Tribleave/SCAPT-ABSA/6f7f89a131127f262a8d1fd2774e5a96b58e7193"
ARTS = "zhijing-jin/ARTS_TestSet/bb725433ec49a89cfed221e8b0b72a6a1053282a"
DAGCN = "lancorrect/DAGCN/ffaa632e258a06239542eecd1e11d8ddf6ca8144"
ASGCN = "GeneZC/ASGCN/02783d78899ac106d125dd1e3d7fd4c4ae069c59"
SEMEVAL = "howardhsu/ABSA_preprocessing/2e62b4664e8c8dfa67191906cdf83642b6009c84"
MAMS = "siat-nlp/MAMS-for-ABSA/cddcdb0f423b3fdb2c76b70744737abed3a00d17"
DUALGCN = "CCChenhao997/DualGCN-ABSA/e8975264b0802f1fca4ebbc96f30a03ec2717311"

REST14_PAPER_TRAIN = Source(
    f"{CDT}/dataset/Restaurants/train.json",
    "parsed-json",
    n_items=3608,
    sha256="75cd8354f31256250ace4ff68cd9379aea3b5c4cb7cce4112620ae0b57c18d62",
    size=3_778_504,
    second_path=f"{DUALGCN}/DualGCN/dataset/Restaurants_corenlp/train.json",
)
REST14_PAPER_TEST = Source(
    f"{CDT}/dataset/Restaurants/test.json",
    "parsed-json",
    n_items=1119,
    sha256="3053575281951386aeccfe1ed5c760db83099447bdb9306bb08cd19ff96e1493",
    size=1_110_951,
    second_path=f"{DUALGCN}/DualGCN/dataset/Restaurants_corenlp/test.json",
)
REST14_FULL_TRAIN = Source(
    f"{SCAPT}/data/restaurants/Restaurants_Train_v2.xml",
    "semeval-xml",
    n_items=3602,
    sha256="223601da1bded6caa4ef9cf91a7007578141ca6d8ed50d5a5c217565f89d2fc5",
    size=1_235_614,
)
REST14_FULL_TEST = Source(
    f"{SCAPT}/data/restaurants/Restaurants_Test_Gold.xml",
    "semeval-xml",
    n_items=1120,
    sha256="f21509cfa37e16534cd5b2da043be487355b64ef48fe8d6aaacaeca6b49cc0fb",
    size=359_021,
)
REST14_ISE = Source(
    f"{SCAPT}/data/restaurants/Restaurants_Test_Gold_Implicit_Labeled.xml",
    "semeval-xml",
    n_items=1120,
    sha256="c24c5984d96b85d8979c02be7999eeefb988d63d2dd643e8a0e429e55320fdb6",
    size=408_704,
)
REST14_ARTS = Source(
    f"{ARTS}/data/arts_testset/rest_test_enriched.json",
    "arts-json",
    n_items=3530,
    sha256="c949b3b712fef3f1b746c77554f8ca4b086fe83b0b4a7d84313d191a3e9790f1",
    size=1_090_916,
)
LAPTOP14_PAPER_TRAIN = Source(
    f"{CDT}/dataset/Laptops/train.json",
    "parsed-json",
    n_items=2282,
    sha256="0831ea165174bb94105acb4e3977c5e8d73e8c3277af263e237040a7af62fd8f",
    size=2_973_937,
    second_path=f"{DUALGCN}/DualGCN/dataset/Laptops_corenlp/train.json",
)
LAPTOP14_PAPER_TEST = Source(
    f"{CDT}/dataset/Laptops/test.json",
    "parsed-json",
    n_items=632,
    sha256="95db13168fcf9dfc5d7a5348d00656cb9b483e26e8c4ea483e306de727c54765",
    size=718_961,
    second_path=f"{DUALGCN}/DualGCN/dataset/Laptops_corenlp/test.json",
)
LAPTOP14_FULL_TRAIN = Source(
    f"{SCAPT}/data/laptops/Laptops_Train_v2.xml",
    "semeval-xml",
    n_items=2313,
    sha256="efec2ed73b4efb83b47c697114d800149c558118884afa80362a6e975ba7248c",
    size=687_312,
)
LAPTOP14_FULL_TEST = Source(
    f"{SCAPT}/data/laptops/Laptops_Test_Gold.xml",
    "semeval-xml",
    n_items=638,
    sha256="aa3a30c9dd7e0eacf9b69e898eb4118a36c1b4f391a30a08dfc41a38d8b8745b",
    size=178_754,
)
LAPTOP14_ISE = Source(
    f"{SCAPT}/data/laptops/Laptops_Test_Gold_Implicit_Labeled.xml",
    "semeval-xml",
    n_items=638,
    sha256="999fe94542dc29185105282e1a086da8ae6a94074e88093b3fcc39242e2c8b4b",
    size=206_738,
)
LAPTOP14_ARTS = Source(
    f"{ARTS}/data/arts_testset/laptop_test_enriched.json",
    "arts-json",
    n_items=1877,
    sha256="678c27d8f59dc5fb1c764da7691f0c965e64273642227b4e4882e27ff003b047",
    size=525_580,
)
TWITTER_PAPER_TRAIN = Source(
    f"{DAGCN}/dataset/Tweets_biaffine/train.json",
    "parsed-json",
    n_items=6051,
    sha256="a716f1aed519a5f8dbbc9508f765104380e4e0f94d99f84f5c71d0f753737f45",
    size=4_092_793,
)
TWITTER_PAPER_TEST = Source(
    f"{DAGCN}/dataset/Tweets_biaffine/test.json",
    "parsed-json",
    n_items=677,
    sha256="a8d0f768f6678dc47a856c1701f430f496585b7327e24a7bc76a0e97a0441962",
    size=462_287,
)
TWITTER_FULL_TRAIN = Source(
    f"{ASGCN}/datasets/acl-14-short-data/train.raw",
    "three-line",
    n_items=6248,
    sha256="d33db1cf553ec0b65c4b503e736f10cb1a810d451ae466f5244724a61c935a8e",
    size=668_591,
)
TWITTER_FULL_TEST = Source(
    f"{ASGCN}/datasets/acl-14-short-data/test.raw",
    "three-line",
    n_items=692,
    sha256="bd93efaf67adc9c06c1f220a4f1e1a1122b5716573e9d62088cab64b1aa465b5",
    size=74_660,
)
REST15_PAPER_TRAIN = Source(
    f"{ASGCN}/datasets/semeval15/restaurant_train.raw",
    "three-line",
    n_items=1204,
    sha256="e825c313ff424a7490b01fc4eafc648dc360a2511c60c8239349fb7711dc21c9",
    size=108_354,
)
REST15_PAPER_TEST = Source(
    f"{ASGCN}/datasets/semeval15/restaurant_test.raw",
    "three-line",
    n_items=542,
    sha256="f0f881e981b34b791a542e192d8ca241e3bd5e736f237a5e6bd82689bf2628ec",
    size=51_914,
)
REST15_FULL_TRAIN = Source(
    f"{SEMEVAL}/dataset/SemEval/15/rest/ABSA-15_Restaurants_Train_Final.xml",
    "semeval-xml",
    n_items=1279,
    sha256="813c3bf02cfdce98e1eccac93eca46e0123ebd8a2848a506d18bd3c1be9037df",
    size=476_793,
)
REST15_FULL_TEST = Source(
    f"{SEMEVAL}/dataset/SemEval/15/rest/ABSA15_Restaurants_Test.xml",
    "semeval-xml",
    n_items=597,
    sha256="9a9570bebda154204bd1261ac53454cefafbd321b541fcc82d663f35b1fb3882",
    size=245_323,
)
REST16_PAPER_TRAIN = Source(
    f"{ASGCN}/datasets/semeval16/restaurant_train.raw",
    "three-line",
    n_items=1748,
    sha256="aa0c3eec532a101f7fac920c48608d61249011cf230803546ab4ac44a9f02194",
    size=160_255,
)
REST16_PAPER_TEST = Source(
    f"{ASGCN}/datasets/semeval16/restaurant_test.raw",
    "three-line",
    n_items=616,
    sha256="8130723fd400bd7c8bbc91496a6d42464392de5805be1faf45d64f7d872647e1",
    size=62_757,
)
REST16_FULL_TRAIN = Source(
    f"{SEMEVAL}/dataset/SemEval/16/rest/ABSA16_Restaurants_Train_SB1_v2.xml",
    "semeval-xml",
    n_items=1880,
    sha256="4ad20d6e7b3db590f038aae0de5d010c2e93e8c3028d7b821242fd4d69d2030d",
    size=723_233,
)
REST16_FULL_TEST = Source(
    f"{SEMEVAL}/dataset/SemEval/16/rest/EN_REST_SB1_TEST.xml.gold",
    "semeval-xml",
    n_items=650,
    sha256="0a9a22375424fd7dd305abd4a5b8b7c1955f05382c5b6a0b75f85a8152043175",
    size=266_467,
)
MAMS_PAPER_TRAIN = Source(
    f"{MAMS}/data/MAMS-ATSA/raw/train.xml",
    "semeval-xml",
    n_items=11186,
    sha256="26ba39142b28169ebc80408294f4e27493bd1e127c6aa2e85ab4bc750bf8017a",
    size=1_641_623,
)
MAMS_PAPER_DEV = Source(
    f"{MAMS}/data/MAMS-ATSA/raw/val.xml",
    "semeval-xml",
    n_items=1332,
    sha256="5b7d225e2f9482a3814f15aed04ff8323105171a47d22d9899d871c4e0ba86ca",
    size=195_718,
)
MAMS_PAPER_TEST = Source(
    f"{MAMS}/data/MAMS-ATSA/raw/test.xml",
    "semeval-xml",
    n_items=1336,
    sha256="f1a5f53b785335e9c57a1f82b1415026f821040b9e9662a2e467d47a54f20aa9",
    size=196_660,
)
